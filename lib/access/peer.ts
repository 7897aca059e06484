import type { IncomingMessage } from "node:http";
import { type Access, isTrustedProxy } from "./settings";

const PEER_HEADER = "x-thump-peer";

/** Next.js hides the socket from handlers and keeps a client's own X-Forwarded-For, so the server notes the true peer first. */
export function notePeer(request: IncomingMessage): void {
  request.headers[PEER_HEADER] = request.socket.remoteAddress ?? "";
}

const peerOf = (headers: Headers): string => headers.get(PEER_HEADER) ?? "";

export const cameThroughProxy = (access: Access, headers: Headers): boolean => isTrustedProxy(access, peerOf(headers));

/** The nearest hop that is not a trusted proxy: the client can forge anything before it. */
export function clientAddress(access: Access, headers: Headers): string {
  const hops = [...(headers.get("x-forwarded-for")?.split(",") ?? []), peerOf(headers)].map((hop) => hop.trim());
  return hops.findLast((hop) => !isTrustedProxy(access, hop)) ?? peerOf(headers);
}
