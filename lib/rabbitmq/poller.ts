import { managementBlindSpots, statisticsBlindSpots } from "./blind-spots";
import { createClients } from "./http/client";
import type { ClusterConnection } from "./connection";
import type { Watched } from "./management/large/large-cluster";
import { ManagementSource } from "./management/source";
import { PluginSource } from "./prometheus/source";
import { Relief } from "./merge/metrics-source";
import type { Snapshot } from "./snapshot";
import { StandIn } from "./merge/fallback";

export interface Poller {
  /** Never rejects, and returns within 5 s. Only the first may take 10 s. */
  poll(watched?: Watched): Promise<Snapshot>;
  close(): void;
}

const POLL_MS = 3800;
/** The first has more to read, and no earlier answer to show meanwhile. */
const FIRST_POLL_MS = 9000;

export function createPoller(connection: ClusterConnection): Poller {
  const management = new ManagementSource(createClients(connection, "management"));
  const plugin = new PluginSource(createClients(connection, "metrics"));
  const standIn = connection.metricsUrls.length > 0 ? new StandIn(management, plugin) : null;
  const relief = standIn && new Relief(management, plugin);
  let allowedMs = FIRST_POLL_MS;

  return {
    async poll(watched) {
      const deadline = Date.now() + allowedMs;
      allowedMs = POLL_MS;
      const isRelieved = relief?.decide({ isBarred: Boolean(standIn?.isNeeded) });
      // A management API that hangs takes the whole poll, so the plugin is not left to wait for it.
      const scraping = standIn?.isNeeded ? plugin.read(deadline, "everything") : null;
      const polling = management.read(deadline, standIn?.coversEveryNode ? "settings" : "depths", watched);
      let parts = await (relief && isRelieved ? relief.read(polling, deadline) : polling);
      standIn?.observe(await polling);
      if (standIn?.isNeeded && !isRelieved) parts = standIn.fill(parts, await (scraping ?? plugin.read(deadline + 300, "everything")));
      else await scraping;
      const blindSpots = [
        ...managementBlindSpots(management, parts),
        ...statisticsBlindSpots(management, standIn !== null),
        ...(standIn?.blindSpots ?? []),
      ];
      return { cluster: connection.name, at: Date.now(), ...parts, blindSpots };
    },
    close() {
      management.addresses.close();
      plugin.close();
    },
  };
}
