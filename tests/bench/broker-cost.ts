/**
 * What a monitor's requests cost the broker. The broker's own work varies by more than a monitor adds to it, so a proxy notes each
 * request, and afterwards each kind is sent again many times in a row while the broker's CPU is read.
 */
import { once } from "node:events";
import { Agent, type OutgoingHttpHeaders, createServer, get } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { addTo } from "@/lib/text/grouping";
import type { Broker } from "@/tests/support/broker";
import { cpuMs } from "@/tests/support/process-use";

const TIMING = { leastMs: 2000, leastRequests: 3, idleMs: 10_000 };

interface Asked {
  port: number;
  path: string;
  headers: OutgoingHttpHeaders;
}

const agent = new Agent({ keepAlive: true });
const send = ({ port, path, headers }: Asked, take: Parameters<typeof get>[2]) =>
  get({ host: "127.0.0.1", port, path, headers, agent }, take);

function kindOf({ path, headers }: Asked) {
  const { pathname, searchParams } = new URL(path, "http://broker");
  const detail = searchParams.has("enable_queue_totals") ? "depths" : searchParams.has("disable_stats") ? "no statistics" : "";
  const families = searchParams.getAll("family").length;
  const notes = [detail, families > 0 && `families: ${families}`, /gzip/.test(String(headers["accept-encoding"])) && "gzip"];
  return [pathname.replace(/^\/api\/queues\/.+/, "/api/queues/VHOST/NAME"), ...notes.filter(Boolean)].join(", ");
}

/** An HTTP proxy that leads to this broker and nowhere else. */
export async function startRecordingProxy({ ports }: Broker) {
  const byKind = new Map<string, Asked[]>();
  const server = createServer(({ url, headers }, response) => {
    const { port, pathname, search } = new URL(url!);
    if (![ports.management, ports.metrics].includes(Number(port))) return void response.writeHead(502).end();
    const asked = { port: Number(port), path: pathname + search, headers };
    addTo(byKind, kindOf(asked), asked);
    send(asked, (reply) => reply.pipe(response.writeHead(reply.statusCode!, reply.headers))).on("error", () => response.destroy());
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    byKind,
    stop: () => void server.close().closeAllConnections(),
  };
}

/** The broker's CPU time for one request of each kind, in ms. No monitor or traffic may be running. */
export async function timeRequests({ pid }: Broker, byKind: Map<string, Asked[]>) {
  async function during(work: () => Promise<unknown>) {
    const [before, startedAt] = [cpuMs(pid), performance.now()];
    await work();
    return { usedMs: cpuMs(pid) - before, wallMs: performance.now() - startedAt };
  }
  await sleep(TIMING.idleMs); // for the last statistics to be written
  const idle = await during(() => sleep(TIMING.idleMs));
  const msEach = new Map<string, number>();
  for (const [kind, requests] of byKind) {
    let sent = 0;
    const { usedMs, wallMs } = await during(async () => {
      for (const endsAt = Date.now() + TIMING.leastMs; sent < TIMING.leastRequests || Date.now() < endsAt; sent++) {
        const asked = requests.at(-1 - (sent % requests.length))!;
        await new Promise((resolve, reject) => send(asked, (reply) => reply.resume().on("end", resolve)).on("error", reject));
      }
    });
    msEach.set(kind, Math.max(0, usedMs - (wallMs * idle.usedMs) / idle.wallMs) / sent);
  }
  return { msEach, aloneMsPerSecond: (1000 * idle.usedMs) / idle.wallMs };
}
