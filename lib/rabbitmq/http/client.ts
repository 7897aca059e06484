/** The one place that talks to a broker. It can only GET. */
import { Agent as HttpAgent } from "node:http";
import { Agent as HttpsAgent } from "node:https";
import axios, { AxiosHeaders, type AxiosError, type AxiosProxyConfig } from "axios";
import { type TokenError, type Tokens, createTokens } from "@/lib/oauth/tokens";
import { parseAddress, type Address, type Service } from "./address";
import type { ClusterConnection } from "@/lib/rabbitmq/connection";
import { Fault } from "./fault";
import { MAX_REPLY_BYTES, MAX_REQUEST_MS } from "./limits";
import { networkProblem, noAnswer, replyProblem, tokenProblem, type NetworkError, type Reply, type Target } from "./problems";

/** Going straight to the adapter skips the merging of options, which costs as much as the request itself. */
const request = axios.getAdapter("http");

/** Below this size, decompressing a reply costs more than receiving it uncompressed. */
const WORTH_COMPRESSING_BYTES = 200_000;

export interface Client {
  target: Target;
  /** `read` gives undefined or throws for a body that is not what was asked for. Rejects only with a `Fault`. */
  get<T>(path: string, read: (body: Buffer) => T | undefined): Promise<T>;
  /** Ends the requests that are under way. */
  abortAll(): void;
}

/** A client for each URL. An invalid URL gives a client that rejects every request with the reason. */
export function createClients(connection: ClusterConnection, service: "management" | "metrics"): Client[] {
  let shared: Omit<Address, "base"> = {};
  let tokens: Tokens | undefined;
  return (service === "management" ? connection.urls : connection.metricsUrls).map((url) => {
    try {
      const { base, ...typed } = parseAddress(url, service);
      if (typed.username) shared = typed;
      if (service === "metrics") return createClient({ base, service, ...shared }, connection);
      const { oauth, proxy, isDefaultUrl: isDefault } = connection;
      if (oauth) {
        tokens ??= createTokens(oauth, proxy ? proxySettings(parseAddress(proxy, "proxy")) : false);
        return createClient({ base, service, isDefault, username: oauth.clientId, usesOAuth: true }, connection, tokens);
      }
      const { username = shared.username ?? "guest", password = shared.password ?? "guest" } = connection;
      return createClient({ base, service, isDefault, username, password }, connection);
    } catch (error) {
      return refusingClient(service, error);
    }
  });
}

function refusingClient(service: Service, error: unknown): Client {
  return { target: { base: "", service }, get: () => Promise.reject(error), abortAll() {} };
}

function createClient(address: Target, { tls, proxy: proxyUrl }: ClusterConnection, tokens?: Tokens): Client {
  const proxy = proxyUrl ? parseAddress(proxyUrl, "proxy") : undefined;
  const target = { ...address, via: proxy?.base };
  const trust = {
    ca: tls?.ca,
    cert: tls?.cert,
    key: tls?.key,
    servername: tls?.serverName,
    rejectUnauthorized: tls?.verify ?? true,
  };
  const agents = { httpAgent: new HttpAgent({ keepAlive: true }), httpsAgent: new HttpsAgent({ keepAlive: true, ...trust }) };
  const options = {
    ...agents,
    method: "get",
    proxy: proxy ? proxySettings(proxy) : (false as const),
    maxRedirects: 0,
    maxContentLength: MAX_REPLY_BYTES,
    responseType: "arraybuffer" as const,
  };
  const ownHeaders = { "User-Agent": "Thump", "Cache-Control": "no-cache", ...authorization(target) };
  const underWay = new Set<AbortController>();
  const smallReplies = new Set<string>();

  async function send(path: string, token?: string): Promise<Reply> {
    const abort = new AbortController();
    const limit = setTimeout(() => abort.abort(), MAX_REQUEST_MS);
    const startedAt = Date.now();
    // Object names are left out of the key, so that the set of small replies stays bounded.
    const kind = path.replace(/^(\/api\/\w+)\/[^?]*/, "$1/one");
    const headers = new AxiosHeaders({ "Accept-Encoding": smallReplies.has(kind) ? "identity" : "gzip", ...ownHeaders });
    if (token) headers.set("Authorization", `Bearer ${token}`);
    underWay.add(abort);
    try {
      const reply = await request({ url: target.base + path, headers, signal: abort.signal, ...options });
      smallReplies[reply.data.length < WORTH_COMPRESSING_BYTES ? "add" : "delete"](kind);
      return { status: reply.status, body: reply.data, location: reply.headers.location };
    } catch (thrown) {
      const error = thrown as AxiosError;
      const waitedMs = Date.now() - startedAt;
      const wasCut = error.code === "ECONNRESET";
      // The broker drops a request that it has not answered within a minute.
      if (abort.signal.aborted || (wasCut && waitedMs > 20_000)) throw new Fault(noAnswer(target, waitedMs));
      // A kept connection may have been closed just as it was used again.
      if (wasCut && error.request?.reusedSocket && waitedMs < 1000) return send(path, token);
      throw new Fault(networkProblem(target, path, thrown as NetworkError));
    } finally {
      clearTimeout(limit);
      underWay.delete(abort);
    }
  }

  async function sendWithToken(path: string, from: Tokens): Promise<Reply> {
    const getToken = () => from.get().catch((error: TokenError) => Promise.reject(new Fault(tokenProblem(target, error))));
    const token = await getToken();
    const reply = await send(path, token);
    // Any good token may read the overview, so a 401 there means that this one is out of date, as after a change of signing keys.
    if (reply.status !== 401 || !path.startsWith("/api/overview")) return reply;
    from.discard(token);
    return send(path, await getToken());
  }

  return {
    target,
    async get(path, read) {
      const reply = await (tokens ? sendWithToken(path, tokens) : send(path));
      const value = reply.status === 200 ? attempt(read, reply.body) : undefined;
      if (value === undefined) throw new Fault(replyProblem(target, path, reply), reply.status);
      return value;
    },
    abortAll() {
      for (const abort of underWay) abort.abort();
      for (const agent of Object.values(agents)) agent.destroy();
    },
  };
}

function attempt<T>(read: (body: Buffer) => T, body: Buffer): T | undefined {
  try {
    return read(body);
  } catch {
    return undefined;
  }
}

function authorization({ username, password = "", usesOAuth }: Target): Record<string, string> {
  return username && !usesOAuth ? { Authorization: `Basic ${Buffer.from(`${username}:${password}`).toString("base64")}` } : {};
}

function proxySettings({ base, username, password = "" }: Address): AxiosProxyConfig {
  const { protocol, hostname, port } = new URL(base);
  const auth = username ? { username, password } : undefined;
  return { protocol, host: hostname.replace(/^\[|\]$/g, ""), port: Number(port) || (protocol === "https:" ? 443 : 80), auth };
}
