/** Fetches the management API's lists, in pages where the whole does not get through. */
import type { Client } from "@/lib/rabbitmq/http/client";
import { Fault } from "@/lib/rabbitmq/http/fault";
import { MAX_QUEUES } from "@/lib/rabbitmq/http/limits";
import { fields, figure, parseJson } from "./fields";

/**
 * The broker caches a list for five times as long as it took, which after a hang is minutes. Asking for any range of samples
 * skips the cache. This range applies to nodes only, so it adds nothing to the reply and leaves the counters current.
 */
export const UNCACHED = "node_stats_age=1&node_stats_incr=1";

/** The broker's maximum. */
const PAGE_SIZE = 500;
const TRY_PAGES_MS = 120_000;
const TRY_WHOLE_AGAIN_MS = 600_000;

export interface Listing {
  rows: unknown[];
  /** Why some rows are missing. */
  fault?: unknown;
  /** Rows were added or removed between pages, so others may have been skipped. */
  shifted?: boolean;
}

export function parseList(body: Buffer): unknown[] {
  const rows = parseJson(body);
  if (!Array.isArray(rows)) throw new TypeError("not a list");
  return rows;
}

export const getList = (client: Client, path: string): Promise<unknown[]> => client.get(`/api/${path}`, parseList);

/** Pages cost the broker twice as much, so they are used only for a while after the whole list has failed. */
export function createPagedList(): (client: Client, path: string) => Promise<Listing> {
  let pagedUntil = 0;
  return async (client, path) => {
    if (Date.now() < pagedUntil) return getPages(client, path);
    try {
      return { rows: await getList(client, path) };
    } catch (error) {
      if (!(error instanceof Fault) || ["denied", "too-large", "statistics-off"].includes(error.problem.kind)) throw error;
      if (error.status === null) {
        // The broker may be hung, so pages wait for the next poll, which finds that out first.
        pagedUntil = Date.now() + TRY_PAGES_MS;
        throw error;
      }
      const listing = await getPages(client, path).catch(() => Promise.reject(error));
      pagedUntil = Date.now() + TRY_WHOLE_AGAIN_MS;
      return listing;
    }
  };
}

async function getPages(client: Client, path: string): Promise<Listing> {
  const first = await getPage(client, path, 1);
  const listing: Listing = { rows: first.items };
  for (let page = 2, last = first.pageCount; page <= last; page++) {
    try {
      const { items, total, pageCount } = await getPage(client, path, page);
      listing.rows.push(...items);
      listing.shifted ||= total !== first.total;
      last = pageCount;
    } catch (fault) {
      return { ...listing, fault };
    }
  }
  return listing;
}

interface Page {
  items: unknown[];
  pageCount: number;
  total: number | null;
}

const getPage = (client: Client, path: string, page: number): Promise<Page> =>
  client.get(`/api/${path}&page=${page}&page_size=${PAGE_SIZE}`, readPage);

function readPage(body: Buffer): Page | undefined {
  const { items, page_count, total_count } = fields(parseJson(body));
  const pageCount = figure(page_count);
  if (!Array.isArray(items) || pageCount === null || pageCount > (2 * MAX_QUEUES) / PAGE_SIZE) return undefined;
  return { items: items as unknown[], pageCount, total: figure(total_count) };
}

export function whole({ rows, fault }: Listing): unknown[] {
  if (fault) throw fault;
  return rows;
}
