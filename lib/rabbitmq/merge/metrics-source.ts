/** Takes the queues' counts from the Prometheus plugin, which gives all of them for a tenth of what the management API's list costs. */
import { NOT_ASKED, seen } from "@/lib/rabbitmq/http/reading";
import { COST_MS, isRoundDue } from "@/lib/rabbitmq/management/schedule/budget";
import type { ManagementSource, Parts } from "@/lib/rabbitmq/management/source";
import type { PluginSource } from "@/lib/rabbitmq/prometheus/source";
import type { QueueListing } from "@/lib/rabbitmq/snapshot";

/** The two sources' totals differ, so the engine loses its rates at each switch. These limits keep switches rare. */
const SWITCH_AFTER_MS = 17_000;
const TRY_AGAIN_MS = 300_000;
/** Before 4.0 the plugin loses what a channel has done once that closes, so it is worth having only past this many queues. */
const FEWEST_QUEUES_BEFORE_4 = { toStart: 1000, toGoOn: 800 };

export class MetricsSource {
  private askedAt = -Infinity;
  private filledAt = -Infinity;
  private gaveUpAt = -Infinity;

  constructor(
    private readonly management: ManagementSource,
    private readonly plugin: PluginSource,
  ) {}

  /** Call before each poll. Returns whether that poll tries the plugin. The management API goes on counting until it has worked. */
  decide({ isFallingBack }: { isFallingBack: boolean }): boolean {
    const { queues, overview } = this.management;
    const isExact = Number.parseInt(overview.value?.overview.version ?? "") >= 4;
    const isWorthIt = isExact || queues.count > FEWEST_QUEUES_BEFORE_4[queues.usesPlugin ? "toGoOn" : "toStart"];
    const isWanted = isWorthIt && this.plugin.hasAddresses && !isFallingBack && Date.now() - this.gaveUpAt > TRY_AGAIN_MS;
    if (!isWanted) this.stop();
    return isWanted;
  }

  /** `polling` is the poll of the management API, which the scrape does not wait for. */
  async read(polling: Promise<Parts>, deadline: number): Promise<Parts> {
    const scrape = (until: number) => {
      this.askedAt = Date.now();
      return this.plugin.read(until, "counts");
    };
    const isDue = this.filledAt < this.askedAt || isRoundDue(this.askedAt, COST_MS.scrape(this.management.queues.count));
    const [parts, isWhole] = await Promise.all([polling, isDue ? scrape(deadline) : null]);
    if (parts.queues.status !== "seen") return parts;
    if (isWhole === null && !parts.queues.value.complete) return { ...parts, queues: NOT_ASKED };
    return this.fill(parts, parts.queues.value, isWhole ?? (await scrape(deadline + 300)));
  }

  /** The counts that the management API last gave are old by now, so it lists them afresh. */
  private stop(): void {
    const { queues } = this.management;
    if (queues.usesPlugin) queues.sweeps.needList("hurried");
    queues.usesPlugin = false;
  }

  /** `isWhole` is false while some node's scrape is still on its way. */
  private fill(parts: Parts, listing: QueueListing, isWhole: boolean): Parts {
    const { queues, nodes } = this.management;
    const { scraped, failures } = this.plugin;
    const known = queues.list.value?.byKey;
    if (!known) return parts;
    const isScraped = nodes.list.value?.every(({ name, state }) => state !== "running" || scraped.has(name)) ?? failures.length === 0;
    if (!isWhole || !isScraped || scraped.size === 0) {
      if (queues.usesPlugin ? Date.now() - this.filledAt > SWITCH_AFTER_MS : isWhole) this.gaveUpAt = Date.now();
      return queues.usesPlugin ? { ...parts, queues: NOT_ASKED } : parts;
    }
    [this.filledAt, queues.usesPlugin] = [Date.now(), true];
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
    return { ...parts, queues: seen({ complete: listing.complete, rows }, "prometheus", this.plugin.scrapedAt) };
  }
}
