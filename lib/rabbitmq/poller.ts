import { managementBlindSpots, statisticsBlindSpots } from "./blind-spots";
import { createClients } from "./http/client";
import type { ClusterConnection } from "./connection";
import type { Watched } from "./management/large/large-cluster";
import { ManagementSource } from "./management/source";
import { PluginSource } from "./prometheus/source";
import { MetricsSource } from "./merge/metrics-source";
import type { Snapshot } from "./snapshot";
import { Fallback } from "./merge/fallback";

export interface Poller {
  /** Never rejects, and returns within 5 s. Only the first may take 10 s. */
  poll(watched?: Watched): Promise<Snapshot>;
  close(): void;
}

const POLL_MS = 3800;
/** The first poll gets longer: it has more to read, and no earlier answer to show meanwhile. */
const FIRST_POLL_MS = 9000;

export function createPoller(connection: ClusterConnection): Poller {
  const management = new ManagementSource(createClients(connection, "management"));
  const plugin = new PluginSource(createClients(connection, "metrics"));
  const fallback = connection.metricsUrls.length > 0 ? new Fallback(management, plugin) : null;
  const metrics = fallback && new MetricsSource(management, plugin);
  let allowedMs = FIRST_POLL_MS;

  return {
    async poll(watched) {
      const deadline = Date.now() + allowedMs;
      allowedMs = POLL_MS;
      const usesMetrics = metrics?.decide({ isFallingBack: Boolean(fallback?.isNeeded) });
      // A management API that hangs takes the whole poll, so the plugin is not left to wait for it.
      const scraping = fallback?.isNeeded ? plugin.read(deadline, "everything") : null;
      const polling = management.read(deadline, fallback?.coversEveryNode ? "settings" : "depths", watched);
      let parts = await (metrics && usesMetrics ? metrics.read(polling, deadline) : polling);
      fallback?.observe(await polling);
      if (fallback?.isNeeded && !usesMetrics) parts = fallback.fill(parts, await (scraping ?? plugin.read(deadline + 300, "everything")));
      else await scraping;
      const blindSpots = [
        ...managementBlindSpots(management, parts),
        ...statisticsBlindSpots(management, fallback !== null),
        ...(fallback?.blindSpots ?? []),
      ];
      return { cluster: connection.name, at: Date.now(), ...parts, blindSpots };
    },
    close() {
      management.addresses.close();
      plugin.close();
    },
  };
}
