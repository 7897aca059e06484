/** On a large cluster the Prometheus plugin gives the counts of every queue for less than the management API gives those of the busy ones. */
import { CALM_WAIT_MS, FEW_ROWS } from "@/lib/rabbitmq/management/schedule/budget";
import type { ManagementSource, Parts } from "@/lib/rabbitmq/management/source";
import type { PluginSource } from "@/lib/rabbitmq/prometheus/source";
import { NOT_ASKED, seen } from "@/lib/rabbitmq/http/reading";
import type { QueueListing } from "@/lib/rabbitmq/snapshot";

/** The two sources' totals differ, so a change of source costs the engine its rates. These keep such changes rare. */
const PATIENCE_MS = 17_000;
const TRY_AGAIN_MS = 300_000;
const FEWEST_QUEUES = FEW_ROWS * 0.8;

export class Relief {
  private filledAt = -Infinity;
  private askedAt = -Infinity;
  private gaveUpAt = -Infinity;

  constructor(
    private readonly management: ManagementSource,
    private readonly plugin: PluginSource,
  ) {}

  /** Call before each poll. Gives whether the plugin is the source of its counts. */
  decide({ isBarred }: { isBarred: boolean }): boolean {
    const { large, isLarge, count } = this.management.queues;
    const isWanted = large.isRelieved ? count > FEWEST_QUEUES : isLarge;
    const isRelieved = isWanted && !isBarred && Date.now() - this.gaveUpAt > TRY_AGAIN_MS;
    if (large.isRelieved && !isRelieved) large.sweeps.needStatistics("hurried");
    if (!large.isRelieved) this.filledAt = Date.now();
    return (large.isRelieved = isRelieved);
  }

  /** `polling` is the poll of the management API, which the scrape does not wait for. */
  async read(polling: Promise<Parts>, deadline: number): Promise<Parts> {
    const scrape = (until: number) => {
      this.askedAt = Date.now();
      return this.plugin.read(until, "counts");
    };
    const isDue = Date.now() - this.askedAt > CALM_WAIT_MS || this.filledAt < this.askedAt || this.management.queues.large.focus.hasTrouble;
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
      if (Date.now() - this.filledAt < PATIENCE_MS) return { ...parts, queues: NOT_ASKED };
      this.gaveUpAt = Date.now();
      return parts;
    }
    this.filledAt = Date.now();
    const { large } = queues;
    const onChange = large.focus.observe.bind(large.focus);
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
