import { managementBlindSpots, statisticsBlindSpots } from "./blind-spots";
import type { ClusterConnection } from "./connection";
import { CostMeter, type PollingCost } from "./cost";
import { type Client, createClients } from "./http/client";
import { valueOf } from "./http/reading";
import type { Watched } from "./management/queues/queue-watch";
import { ManagementSource } from "./management/source";
import { Sources } from "./merge/sources";
import { PluginDiscovery } from "./prometheus/discovery";
import { PluginSource } from "./prometheus/source";
import type { Snapshot } from "./snapshot";

export type { Watched };

export interface Poller {
  /** Never rejects, and returns within 5 s. Only the first may take 10 s. */
  poll(watched?: Watched): Promise<Snapshot>;
  cost(): PollingCost;
  close(): void;
}

const POLL_MS = 3800;
/** The first poll gets longer: it has more to read, and no earlier answer to show meanwhile. */
const FIRST_POLL_MS = 9000;

export function createPoller(connection: ClusterConnection): Poller {
  const meter = new CostMeter();
  const apiClients = createClients(connection, "management").map(meter.metered);
  const management = new ManagementSource(apiClients);
  const plugin = new PluginSource(createClients(connection, "metrics").map(meter.metered));
  const sources = new Sources(management, plugin);
  // Nobody named these addresses, so they get no password and no client certificate.
  const anonymous = { ...connection, tls: { ...connection.tls, cert: undefined, key: undefined } };
  const discovery = new PluginDiscovery({
    hosts: apiClients.flatMap(({ target: { base } }) => (base ? new URL(base).hostname : [])),
    clientFor: (url) => meter.metered(createClients({ ...anonymous, metricsUrls: [url] }, "metrics")[0] as Client),
    management: () => management.addresses.current,
    onFound: (clients) => plugin.use(clients),
  });
  let allowedMs = FIRST_POLL_MS;

  return {
    async poll(watched) {
      const deadline = Date.now() + allowedMs;
      allowedMs = POLL_MS;
      const { parts, ofApi, blindSpots: ofPlugin } = await sources.read(deadline, watched);
      if (connection.findsPlugin && ofApi.overview.status === "seen" && ofApi.nodes.status === "seen" && !management.nodes.isSlow)
        discovery.follow(management.overview.value?.pluginPorts ?? [], ofApi.nodes.value);
      const blindSpots = [
        ...managementBlindSpots(management, parts),
        ...statisticsBlindSpots(management, plugin.hasAddresses),
        ...ofPlugin,
      ];
      if (parts.queues.status === "seen") meter.source = parts.queues.source;
      const roundAt = meter.source === "prometheus" ? plugin.scrapedAt : management.queues.roundAt;
      meter.notePoll({ at: Date.now(), roundAt, isSweep: Boolean(valueOf(parts.queues)?.complete) });
      return { cluster: connection.name, at: Date.now(), ...parts, blindSpots };
    },
    cost: () => meter.read(),
    close() {
      discovery.close();
      management.addresses.close();
      plugin.use([]);
    },
  };
}
