import { once } from "node:events";
import { type RequestListener, createServer } from "node:http";
import { type AddressInfo, isIPv6 } from "node:net";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { format } from "node:util";
import { createLog } from "@/alerts/log";
import { notePeer } from "@/lib/access/peer";
import { checkListening } from "@/lib/access/settings";
import type { Environment } from "@/lib/config/variables";

export interface WebServer {
  url: string;
  /** Loads the dashboard. Requests that come sooner wait for it. */
  serve(): Promise<void>;
  /** Lets the requests under way finish. */
  stop(): Promise<void>;
}

/** Commands and their shared chunks are both built two folders below it. */
const PACKAGE_ROOT = fileURLToPath(new URL("../..", import.meta.url));

/**
 * A load balancer answers 502 if it reuses a connection just as the server closes it, so the server must wait longer than it does.
 * Google Cloud's waits 600 s, and AWS's and nginx 60 s.
 */
const KEEP_ALIVE_MS = 620_000;

function addressOf(env: Environment): { host: string; port: number } {
  const port = env.PORT?.trim() || "3000";
  if (!/^\d+$/.test(port) || Number(port) > 65_535) throw new Error(`PORT must be a number from 0 to 65535, not "${port}".`);
  return { host: env.THUMP_HOST?.trim().replace(/^\[(.*)]$/, "$1") || "127.0.0.1", port: Number(port) };
}

function explain({ code, message }: NodeJS.ErrnoException, host: string, port: number): string {
  if (code === "EADDRINUSE") return `Port ${port} on ${host} is already in use. Stop what is using it, or set PORT to another.`;
  if (code === "EACCES") return `This user may not listen on port ${port}. Set PORT to 1024 or above.`;
  return `Cannot listen on ${host} (${code ?? message}). THUMP_HOST must be an address of this machine, without a port.`;
}

/** Next.js and the API's handlers write to the console. Its progress lines are dropped, and the rest joins the log. */
function logConsole(): void {
  const log = createLog(process.env);
  console.log = () => undefined;
  for (const level of ["warn", "error"] as const) console[level] = (...parts: unknown[]) => log[level](format(...parts));
}

async function loadDashboard(hostname: string, port: number): Promise<RequestListener> {
  // Next.js would otherwise read .env files, which the worker does not, and the two could end up on different stores.
  Object.assign(process.env, { NODE_ENV: "production", NEXT_TELEMETRY_DISABLED: "1", __NEXT_PROCESSED_ENV: "true" });
  process.env.THUMP_WHAT_IF_THREAD = join(PACKAGE_ROOT, "dist", "what-if-thread.js");
  process.env.THUMP_ANALYSIS_THREAD = join(PACKAGE_ROOT, "dist", "analysis-thread.js");
  logConsole();
  const { default: next } = await import("next");
  const app = next({ dir: PACKAGE_ROOT, hostname, port, quiet: true });
  await app.prepare();
  return app.getRequestHandler();
}

/** Takes the port first, so that a bad address is refused before anything else starts. */
export async function listen(env: Environment): Promise<WebServer> {
  const { host, port: wanted } = addressOf(env);
  checkListening(env, host);
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }).listen(wanted, host);
  await once(server, "listening").catch((error: NodeJS.ErrnoException) => {
    throw new Error(explain(error, host, wanted));
  });
  const { port } = server.address() as AddressInfo;

  let loading: Promise<RequestListener> | undefined;
  const dashboard = () => (loading ??= loadDashboard(host, port));
  server.on("request", (request, response) => {
    notePeer(request);
    dashboard()
      .then((handle) => handle(request, response))
      .catch(() => response.destroy());
  });

  return {
    url: `http://${isIPv6(host) ? `[${host}]` : host}:${port}`,
    serve: async () => void (await dashboard()),
    async stop() {
      const closed = once(server.close(), "close");
      setTimeout(() => server.closeAllConnections(), 2000).unref();
      await closed;
    },
  };
}
