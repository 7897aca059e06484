/** A real HTTP server on loopback that notes what it is sent, and answers as the test says. */
import { once } from "node:events";
import { type IncomingHttpHeaders, createServer } from "node:http";
import type { AddressInfo } from "node:net";

export interface Received {
  at: number;
  method: string;
  url: string;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
  /** The body, parsed from JSON or from a form. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any
  json: any;
  /** What it was answered, once it has been. */
  reply?: Reply;
}

export type Reply = { status: number; body?: string | object; headers?: Record<string, string> } | "hang" | "reset";

export type Behaviour = (request: Received) => Reply | Promise<Reply>;

export const OK: Reply = { status: 200, body: "ok" };

export async function startReceiver(behaviour: Behaviour = () => OK) {
  const requests: Received[] = [];
  const server = createServer(async (incoming, response) => {
    const chunks = await incoming.toArray().catch(() => null);
    if (!chunks) return;
    const bytes = Buffer.concat(chunks);
    const text = bytes.toString();
    const { method = "", url = "", headers } = incoming;
    const isForm = headers["content-type"]?.startsWith("application/x-www-form-urlencoded");
    const isFile = headers["content-type"] === "application/octet-stream";
    const json = isForm ? Object.fromEntries(new URLSearchParams(text)) : text && !isFile ? JSON.parse(text) : undefined;
    const request: Received = { at: Date.now(), method, url, headers, bytes, text, json };
    requests.push(request);
    const reply = (request.reply = await receiver.behaviour(request));
    if (reply === "reset") incoming.socket.resetAndDestroy();
    else if (reply !== "hang")
      response.writeHead(reply.status, reply.headers).end(typeof reply.body === "object" ? JSON.stringify(reply.body) : reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");

  const receiver = {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    behaviour,
    /** Every request, however it was answered. */
    requests,
    /** Those that were answered with a success. */
    accepted: () => requests.filter(({ reply }) => typeof reply === "object" && reply.status < 300),
    async stop() {
      server.closeAllConnections();
      await once(server.close(), "close");
    },
  };
  return receiver;
}

export type LocalReceiver = Awaited<ReturnType<typeof startReceiver>>;
