import { expect, test } from "vitest";
import { cardOf } from "@/alerts/receivers/card";
import { matchesAny } from "@/lib/config/glob";
import { storyOf } from "@/lib/engine/incidents/story";
import { alertMatches } from "@/lib/engine/notify/match";
import { globsIn, globsToSilence, matchOf } from "@/lib/engine/notify/silence-match";
import { alertOn, gist, notifier } from "@/tests/support/notifier";
import { timeline } from "@/tests/support/timeline";

function abandonedQueue() {
  const watch = timeline();
  const queue = watch.broker.declare({ name: "orders", vhost: "eu" }).set({ publishPerSecond: 20, consumers: 2, perConsumerPerSecond: 20 });
  watch.run(600);
  queue.set({ consumers: 0 });
  watch.run(240);
  return { watch, queue };
}

test("an incident keeps the title and figures of its worst moment, and is recovering as soon as its cause is gone", () => {
  const { watch, queue } = abandonedQueue();
  const [incident] = watch.open;
  const worst = structuredClone(storyOf(incident!));
  expect(worst).toMatchObject({ title: "orders has no consumers (eu)", recovering: false });

  queue.set({ consumers: 2 });
  watch.run(15);
  const stories = [];
  watch.run(900, () => void (incident!.ended || stories.push(storyOf(incident!))));
  expect(new Set(stories.map(({ title, recovering }) => `${title} ${recovering}`))).toEqual(new Set([`${worst.title} true`]));
  expect(storyOf(incident!)).toMatchObject({ title: worst.title, recovering: false, diagnosis: { figures: worst.diagnosis.figures } });
});

test("a relapse is no longer recovering", () => {
  const { watch, queue } = abandonedQueue();
  queue.set({ consumers: 2 });
  watch.run(30);
  queue.set({ consumers: 0 });
  watch.run(90);
  expect(storyOf(watch.open[0]!).recovering).toBe(false);
});

test("a silence that ends while its alert is clear sends nothing, unless the fault comes back", () => {
  const it = notifier(["chat", "pager"]);
  it.silence({ queue: ["orders"] }, 30);
  const [alert] = it.open(alertOn("orders")).alerts;
  it.run(20);
  alert.recovering = "clear";
  expect(it.run(30)).toEqual([]);
  delete alert.recovering;
  expect(gist(it.run())).toEqual(["chat silence-ended", "pager silence-ended"]);
});

test("an acknowledgement during a silence reaches those who had the alert, with its note", () => {
  const it = notifier(["chat", "pager"]);
  const incident = it.open(alertOn("orders"));
  it.run();
  it.silence({ queue: ["orders"] }, 600);
  it.acknowledge(incident);
  it.acknowledgements[0]!.note = "Rolling back";
  const messages = it.run(30);
  expect(gist(messages)).toEqual(["chat acknowledged", "pager acknowledged"]);
  expect(cardOf(messages[0]!, "").paragraphs).toContain("Note: Rolling back");
});

test("a digest of acknowledgements does not read as a page, and links to the incidents", () => {
  const it = notifier(["chat"]);
  const incidents = ["a", "b", "c", "d"].map((name) => it.open(alertOn(name)));
  it.run(120);
  incidents.forEach(it.acknowledge);
  const card = cardOf(it.run()[0]!, "https://thump");
  expect(card).toMatchObject({ headline: "4 incidents: 4 acknowledged", tone: "info", urgency: "info", paragraphs: [] });
  expect(card.links.map(({ url }) => url)).toContain("https://thump/incidents");
});

test.each(["orders", "a, b", " padded ", "*.{x,y}[1]", "back\\slash"])("silencing %j covers its every rule, and no other queue", (name) => {
  const match = matchOf(globsToSilence([alertOn(name)]));
  expect(alertMatches(match, alertOn(name, { rule: "oldest-age" }))).toBe(true);
  expect(["a", "b", "padded", "q.x1"].filter((other) => matchesAny(match.queue, other))).toEqual([]);
});

test.each([
  ["payments ", ["payments"]],
  ["payments, billing,", ["payments", "billing"]],
  ["orders.{eu,us}, mail", ["orders.{eu,us}", "mail"]],
  ["  ", []],
])("the field %j holds %j", (typed, globs) => {
  expect(globsIn(typed)).toEqual(globs);
});

test("silencing an incident covers its team's other queues in it, and a lost node's by its rule", () => {
  const [orders, refunds, theirs] = [alertOn("orders"), alertOn("refunds"), alertOn("mail", { team: "other" })];
  expect(matchOf(globsToSilence([orders, refunds, theirs])).queue).toEqual(["orders", "refunds"]);
  expect(globsToSilence([alertOn("rabbit@a", { kind: "node" }), orders])).toEqual({ cluster: "prod", rule: "node-down" });
});
