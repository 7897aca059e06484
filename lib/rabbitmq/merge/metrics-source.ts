/** Takes a large cluster's queue counts from the Prometheus plugin, which gives all of them for less than the management API gives the busy ones. */
import { HEALTHY_WAIT_MS, FEW_ROWS } from "@/lib/rabbitmq/management/schedule/budget";
import type { ManagementSource, Parts } from "@/lib/rabbitmq/management/source";
import type { PluginSource } from "@/lib/rabbitmq/prometheus/source";
import { NOT_ASKED, seen } from "@/lib/rabbitmq/http/reading";
import type { QueueListing } from "@/lib/rabbitmq/snapshot";

/** The two sources' totals differ, so the engine loses its rates at each switch. These limits keep switches rare. */
const SWITCH_AFTER_MS = 17_000;
const TRY_AGAIN_MS = 300_000;
const FEWEST_QUEUES = FEW_ROWS * 0.8;

export class MetricsSource {
  private filledAt = -Infinity;
  private askedAt = -Infinity;
  private gaveUpAt = -Infinity;

  constructor(
    private readonly management: ManagementSource,
    private readonly plugin: PluginSource,
  ) {}

  /** Call before each poll. Returns whether that poll takes its counts from the plugin. */
  decide({ isFallingBack }: { isFallingBack: boolean }): boolean {
    const { large, isLarge, count } = this.management.queues;
    const isWanted = large.usesMetrics ? count > FEWEST_QUEUES : isLarge;
    const usesMetrics = isWanted && !isFallingBack && Date.now() - this.gaveUpAt > TRY_AGAIN_MS;
    if (large.usesMetrics && !usesMetrics) large.sweeps.needStatistics("hurried");
    if (!large.usesMetrics) this.filledAt = Date.now();
    return (large.usesMetrics = usesMetrics);
  }

  /** `polling` is the poll of the management API, which the scrape does not wait for. */
  async read(polling: Promise<Parts>, deadline: number): Promise<Parts> {
    const scrape = (until: number) => {
      this.askedAt = Date.now();
      return this.plugin.read(until, "counts");
    };
    const isDue =
      Date.now() - this.askedAt > HEALTHY_WAIT_MS || this.filledAt < this.askedAt || this.management.queues.large.hotSet.hasTrouble;
    const [parts, isWhole] = await Promise.all([polling, isDue ? scrape(deadline) : null]);
    if (parts.queues.status !== "seen") return parts;
    if (isWhole === null && !parts.queues.value.complete) return { ...parts, queues: NOT_ASKED };
    return this.fill(parts, parts.queues.value, isWhole ?? (await scrape(deadline + 300)));
  }

  /** `isWhole` is false while some node's scrape is still on its way. */
  private fill(parts: Parts, listing: QueueListing, isWhole: boolean): Parts {
    const { queues, nodes } = this.management;
    const { scraped, failures } = this.plugin;
    const known = queues.list.value?.byKey;
    if (!known) return parts;
    const isScraped = nodes.list.value?.every(({ name, state }) => state !== "running" || scraped.has(name)) ?? failures.length === 0;
    if (!isWhole || !isScraped || scraped.size === 0) {
      if (Date.now() - this.filledAt < SWITCH_AFTER_MS) return { ...parts, queues: NOT_ASKED };
      this.gaveUpAt = Date.now();
      return parts;
    }
    this.filledAt = Date.now();
    const { large } = queues;
    const onChange = large.hotSet.observe.bind(large.hotSet);
    const { rows, differs, hasUnlistedBacklog } = this.plugin.queues.fill(known, scraped, {
      addUnlisted: false,
      everyNode: true,
      onChange,
    });
    large.isConfirmed = !differs;
    // The queues of a vhost that the user may not see are never listed.
    if (hasUnlistedBacklog && !queues.coverage.hidden) large.sweeps.hurry();
    return { ...parts, queues: seen({ complete: listing.complete, rows }, "prometheus") };
  }
}
