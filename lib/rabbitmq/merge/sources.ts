/**
 * Reads the management API and the Prometheus plugin as one source. The plugin gives the queues' counts, for a tenth of what the API's
 * list costs, or everything that it can while the API's statistics are off or cannot be read.
 */
import { NOT_ASKED, seen } from "@/lib/rabbitmq/http/reading";
import type { Watched } from "@/lib/rabbitmq/management/queues/queue-watch";
import { COST_MS, isRoundDue } from "@/lib/rabbitmq/management/schedule/budget";
import type { ManagementSource, Parts } from "@/lib/rabbitmq/management/source";
import type { Extent } from "@/lib/rabbitmq/prometheus/scrape";
import type { PluginSource } from "@/lib/rabbitmq/prometheus/source";
import type { BlindSpot, QueueListing } from "@/lib/rabbitmq/snapshot";
import { fallBack } from "./fallback";

/** The two sources' totals differ, so the engine loses its rates at each switch. One must fail for this long before the other takes over. */
const SWITCH_AFTER_MS = { management: 8000, plugin: 17_000 };
const TRY_PLUGIN_AGAIN_MS = 300_000;
/** Before 4.0 the plugin loses what a channel has done once that closes, so it is worth having only past this many queues. */
const FEWEST_QUEUES_BEFORE_4 = { toStart: 1000, toGoOn: 800 };
/** A scrape that turns out to be needed only once the API has answered gets this long past the poll's deadline. */
const LATE_SCRAPE_MS = 300;

export interface Read {
  parts: Parts;
  /** Before the plugin's figures were laid over them. */
  ofApi: Parts;
  blindSpots: BlindSpot[];
}

export class Sources {
  private apiFailingSince: number | null = null;
  private hasListedQueues = false;
  /** Whether the plugin gave figures for every running node, when last fallen back on. */
  private coversEveryNode = true;
  private askedAt = -Infinity;
  private countedAt = -Infinity;
  private gaveUpAt = -Infinity;

  constructor(
    private readonly management: ManagementSource,
    private readonly plugin: PluginSource,
  ) {}

  async read(deadline: number, watched?: Watched): Promise<Read> {
    const { management, plugin } = this;
    const extent = this.extent();
    if (extent !== "counts") this.stopCounting();
    const isRound = this.countedAt < this.askedAt || isRoundDue(this.askedAt, COST_MS.scrape(management.queues.count));
    // A management API that hangs takes the whole poll, so the plugin is not left to wait for it.
    const [isWhole, ofApi] = await Promise.all([
      extent === "everything" || (extent && isRound) ? this.scrape(deadline, extent) : null,
      management.read(deadline, plugin.hasAddresses && this.coversEveryNode ? "settings" : "depths", watched),
    ]);
    this.noteListing(ofApi);
    const scraped = async (wanted: Extent) => isWhole ?? this.scrape(deadline + LATE_SCRAPE_MS, wanted);

    let [parts, blindSpots]: [Parts, BlindSpot[]] = [ofApi, []];
    if (extent === "counts" && ofApi.queues.status === "seen") {
      const listing = ofApi.queues.value;
      const isSkipped = isWhole === null && !listing.complete;
      parts = { ...ofApi, queues: isSkipped ? NOT_ASKED : (this.counted(listing, await scraped(extent)) ?? ofApi.queues) };
    } else if (extent !== "counts" && this.extent() === "everything") {
      const filled = fallBack(management, plugin, ofApi, { isWhole: await scraped("everything"), addUnlisted: !this.hasListedQueues });
      ({ parts, blindSpots } = filled);
      this.coversEveryNode = filled.coversEveryNode ?? this.coversEveryNode;
    }
    return { parts, ofApi, blindSpots };
  }

  /** What is wanted of the plugin, if anything. The management API goes on counting until the plugin has worked. */
  private extent(): Extent | null {
    const { queues, overview } = this.management;
    if (!this.plugin.hasAddresses) return null;
    const failsFor = Date.now() - (this.apiFailingSince ?? Infinity);
    if (overview.value?.statisticsOff || overview.value?.countersOff) return "everything";
    if (this.apiFailingSince !== null && (!this.hasListedQueues || failsFor >= SWITCH_AFTER_MS.management)) return "everything";
    const isExact = Number.parseInt(overview.value?.overview.version ?? "") >= 4;
    const isWorthIt = isExact || queues.count > FEWEST_QUEUES_BEFORE_4[queues.usesPlugin ? "toGoOn" : "toStart"];
    return isWorthIt && Date.now() - this.gaveUpAt > TRY_PLUGIN_AGAIN_MS ? "counts" : null;
  }

  /** Gives false while some node's scrape is still on its way. */
  private scrape(deadline: number, extent: Extent): Promise<boolean> {
    this.askedAt = Date.now();
    return this.plugin.read(deadline, extent);
  }

  private noteListing({ queues }: Parts): void {
    if (queues.status === "not-asked") return;
    this.hasListedQueues ||= queues.status === "seen";
    this.apiFailingSince = queues.status === "failed" && queues.problem.kind !== "too-large" ? (this.apiFailingSince ?? Date.now()) : null;
  }

  /** The counts that the management API last gave are old by now, so it lists them afresh. */
  private stopCounting(): void {
    const { queues } = this.management;
    if (queues.usesPlugin) queues.sweeps.needList("hurried");
    queues.usesPlugin = false;
  }

  /** The listed queues with the plugin's counts. Null where the management API's own counts stand. */
  private counted({ complete }: QueueListing, isWhole: boolean): Parts["queues"] | null {
    const { queues, nodes } = this.management;
    const { scraped, failures } = this.plugin;
    const known = queues.list.value?.byKey;
    if (!known) return null;
    const isScraped = nodes.list.value?.every(({ name, state }) => state !== "running" || scraped.has(name)) ?? failures.length === 0;
    if (!isWhole || !isScraped || scraped.size === 0) {
      if (queues.usesPlugin ? Date.now() - this.countedAt > SWITCH_AFTER_MS.plugin : isWhole) this.gaveUpAt = Date.now();
      return queues.usesPlugin ? NOT_ASKED : null;
    }
    [this.countedAt, queues.usesPlugin] = [Date.now(), true];
    const { rows, differs, hasUnlistedBacklog } = this.plugin.queues.fill(known, scraped, {
      addUnlisted: false,
      everyNode: true,
      onChange: (key, queue, before) => queues.notePluginChange(key, queue, before),
      lacksDetail: (key) => queues.lacksDetail(key),
    });
    queues.notePluginRows(rows);
    queues.isConfirmed = !differs;
    // The queues of a vhost that the user may not see are never listed.
    if (hasUnlistedBacklog && !queues.coverage.hidden) queues.sweeps.hurry();
    return seen({ complete, rows }, "prometheus", this.plugin.scrapedAt);
  }
}
