/** Reading one page of the Prometheus plugin's metrics after another. */
import fc from "fast-check";
import { expect, test } from "vitest";
import type { Client } from "@/lib/rabbitmq/http/client";
import { forEachChange } from "@/lib/rabbitmq/prometheus/exposition";
import { PluginSource } from "@/lib/rabbitmq/prometheus/source";

test("the changes between two pages are those of their samples, in whatever order the lines come", () => {
  const page = fc.uniqueArray(fc.tuple(fc.nat(25), fc.nat(2)), { selector: ([series]) => series, maxLength: 25 });
  const textOf = (samples) =>
    Buffer.from(`# HELP depth How deep\n${samples.map(([series, value]) => `depth{queue="é ${series}"} ${value}\n`).join("")}`);
  const property = fc.property(page, page, fc.boolean(), (first, second, isSorted) => {
    const [before, now] = [first, second].map((samples) => new Map(isSorted ? samples.toSorted(([a], [b]) => a - b) : samples));
    const found = [];
    forEachChange(textOf([...before!]), textOf([...now!]), (_, labels, from, to) => found.push([Number(/\d+/.exec(labels)), from, to]));
    const all = Array.from({ length: 26 }, (_, series) => [series, before!.get(series), now!.get(series)]);
    expect(found.sort(([a], [b]) => a - b)).toEqual(all.filter(([, from, to]) => from !== to));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a few changes are all found in a long page that is otherwise the same", () => {
  const edit = fc.tuple(fc.nat(2999), fc.constantFrom(undefined, 1, 12_345));
  const edits = fc.uniqueArray(edit, { selector: ([series]) => series, maxLength: 12 });
  const property = fc.property(edits, edits, (first, second) => {
    const pages = [first, second].map((some) => new Map([...Array.from({ length: 3000 }, (_, series) => [series, 0]), ...some]));
    const [before, now] = pages.map((page) =>
      Buffer.from([...page].flatMap(([series, value]) => (value === undefined ? [] : `depth{queue="é ${series}"} ${value}`)).join("\n")),
    );
    const found = [];
    forEachChange(before, now, (_, labels, from, to) => found.push([Number(/\d+/.exec(labels)), from, to]));
    const all = [...pages[0]].map(([series, value]) => [series, value, pages[1].get(series)]);
    expect(found.sort(([a], [b]) => a - b)).toEqual(all.filter(([, from, to]) => from !== to));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test("a queue's totals never fall when a channel closes or a node restarts, and an unchanged queue keeps its object", async () => {
  const acks = { a: {}, b: {} };
  const pageOf = (node: string) =>
    [
      ...["orders", "idle"].map((queue) => `rabbitmq_detailed_queue_messages_ready{vhost="/",queue="${queue}"} 0`),
      ...Object.entries(acks[node]).map(
        ([channel, value]) => `rabbitmq_detailed_channel_messages_acked_total{channel="${channel}",vhost="/",queue="orders"} ${value}`,
      ),
      `rabbitmq_identity_info{rabbitmq_node="${node}"} 1`,
    ].join("\n");
  const clientOf = (node: string): Client => ({
    target: { base: "", service: "metrics" },
    get: async (_, read) => read(Buffer.from(pageOf(node)))!,
    abortAll() {},
  });
  const plugin = new PluginSource(["a", "b"].map(clientOf));
  let listed = new Map();
  async function after(node: string, values: Record<string, number>) {
    acks[node] = values;
    await plugin.read(Date.now() + 10_000, "counts");
    const { rows } = plugin.queues.fill(listed, plugin.scraped, { addUnlisted: true, everyNode: true });
    if (listed.size === 0) listed = new Map(rows.map((row) => [`1:/${row.name}`, row]));
    return rows.toSorted((a, b) => b.name.localeCompare(a.name));
  }
  const polls = [
    await after("a", { one: 5, two: 5 }),
    await after("b", { one: 1 }),
    await after("a", { two: 7 }),
    await after("a", { two: 3 }),
  ];
  expect(polls.map(([orders]) => orders!.counters.ack)).toEqual([10, 11, 13, 16]);
  expect(polls[3]![1]).toBe(polls[2]![1]);
});
