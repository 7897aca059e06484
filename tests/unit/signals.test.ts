import { describe, expect, test } from "vitest";
import { trackAckStall, newAckStall } from "@/lib/signals/ack-stall";
import { deadLetterTargets } from "@/lib/signals/dead-letter-routing";
import { ageByTimestamp } from "@/lib/signals/oldest-age";
import { prefetchCeiling } from "@/lib/signals/prefetch";

const NOW = Date.UTC(2027, 0, 4);

describe("age", () => {
  test.for([
    ["seconds", NOW / 1000 - 62, 62],
    ["milliseconds", NOW - 62_000, 62],
    ["another time zone", NOW / 1000 - 3662, undefined],
    ["the future", NOW / 1000 + 3600, undefined],
    ["zero", 0, undefined],
  ])("believes a timestamp only where the flow allows it: %s", ([, timestamp, seconds]) => {
    expect(ageByTimestamp(timestamp, { seconds: 60, low: 50, high: 75, source: "flow" }, NOW)?.seconds).toBe(seconds);
  });
});

describe("the prefetch ceiling", () => {
  const consumer = (some) => ({ active: true, manualAck: true, prefetch: 10, channel: "plain", ...some });
  const channels = new Map([
    ["plain", { globalPrefetch: 0 }],
    ["capped", { globalPrefetch: 15 }],
  ]);
  test.for([
    ["sums consumers", [{}, { prefetch: 30 }], "classic", 40],
    ["leaves out standbys and auto-ack", [{}, { active: false }, { manualAck: false }], "classic", 10],
    ["is unlimited with a prefetch of 0", [{}, { prefetch: 0 }], "classic", Infinity],
    ["is 2,000 for that on a quorum queue", [{ prefetch: 0 }], "quorum", 2000],
    ["is capped by the channel, even for those that show 0", [{ channel: "capped" }, { channel: "capped", prefetch: 0 }], "classic", 15],
    ["is unknown with no manual-ack consumer", [{ manualAck: false }], "classic", null],
  ])("%s", ([, consumers, type, ceiling]) => expect(prefetchCeiling(consumers.map(consumer), channels, type)).toBe(ceiling));
});

describe("dead letters", () => {
  const exchange = (name, type, alternateExchange = null) => ({ vhost: "/", name, type, alternateExchange });
  const bind = (source, routingKey, destination, destinationKind = "queue") => ({
    vhost: "/",
    source,
    routingKey,
    destination,
    destinationKind,
  });
  const topology = {
    mirroringPolicies: [],
    exchanges: [
      exchange("in", "direct"),
      exchange("fan", "fanout"),
      exchange("direct", "direct"),
      exchange("topic", "topic", "direct"),
      exchange("loop", "fanout"),
    ],
    bindings: [
      bind("in", "order", "orders"),
      bind("fan", "", "events"),
      bind("direct", "order", "orders.dead"),
      bind("direct", "refund", "refunds.dead"),
      bind("topic", "dead.#.eu", "eu.dead"),
      bind("loop", "", "loop", "exchange"),
      bind("loop", "", "direct", "exchange"),
    ],
  };
  test.for([
    ["keep the key that they came with", "orders", "direct", null, ["orders.dead"]],
    ["can go anywhere when that key is unknown", "events", "direct", null, ["orders.dead", "refunds.dead"]],
    ["take the default exchange", "orders", "", "parked", ["parked"]],
    ["match topics", "orders", "topic", "dead.orders.paid.eu", ["eu.dead"]],
    ["fall to an alternate exchange", "orders", "topic", "refund", ["refunds.dead"]],
    ["pass through exchanges, even in a circle", "orders", "loop", null, ["orders.dead"]],
    ["go nowhere through a missing exchange", "orders", "typo", null, []],
  ])("%s", ([, name, deadLetterExchange, deadLetterRoutingKey, expected]) => {
    expect(deadLetterTargets(topology, { vhost: "/", name, settings: { deadLetterExchange, deadLetterRoutingKey } })).toEqual(expected);
  });
});

test("one batch ack that shows in unacked a poll before the counter teaches nothing of how long holds last", () => {
  const hold = newAckStall({ acked: 100, delivered: 170, unacked: 70 }, false);
  const polls = [
    { acked: 100, delivered: 192, unacked: 92 },
    { acked: 100, delivered: 192, unacked: 6 },
    { acked: 200, delivered: 215, unacked: 15 },
    { acked: 200, delivered: 260, unacked: 60 },
    { acked: 300, delivered: 310, unacked: 10 },
  ];
  expect(polls.map((progress) => trackAckStall(hold, progress, 5, 0))).toEqual([null, null, null, null, 5]);
});
