import { expect, test } from "vitest";
import { draftConfig } from "@/cli/init/draft";
import { groupQueues } from "@/cli/init/groups";
import { pastsOf } from "@/cli/init/past";
import { matchingEntries } from "@/lib/config/resolve";
import { readQueues } from "@/lib/store/views/queues";
import { policyOf } from "@/tests/support/config";
import { makeHistory } from "@/tests/support/made-history";
import { temporaryStore } from "@/tests/support/store";

async function drafted(minutes: number, play, poller?) {
  await using store = await temporaryStore();
  await makeHistory(store.db, { policy: policyOf(), minutes, play, poller });
  const views = await readQueues(store.db, "rabbitmq");
  const groups = groupQueues(views);
  const text = draftConfig(views, groups, await pastsOf(store.db, groups));
  return { views, text, policy: policyOf(text) };
}

test("a day of history gives a warning above the usual wait, which an outage does not raise", async () => {
  const { text, policy } = await drafted(26 * 60, (broker) => {
    const queue = broker.declare({ name: "reports" }).set({ publishPerSecond: 10, consumers: 2, perConsumerPerSecond: 20 });
    return (minute: number) => {
      if (minute % 60 === 30) queue.publish(2000);
      if (minute === 600 || minute === 620) queue.set({ consumers: minute === 600 ? 0 : 2 });
    };
  });
  expect(text).toMatch(/^ +warning: 3m {2}# the longest wait in 2\d h of healthy history was [45]\d s/m);
  expect(policy.queues[0]!.rules["oldest-age"]!.settings).toEqual({ warning: expect.objectContaining({ value: 180 }) });
});

test("each work queue falls under one entry, and with little history no guess is switched on", async () => {
  const names = ["mail.eu", "mail.us", "mail7", "shard1", "shard2", "shard.old", "[odd]*", "__proto__"];
  const { views, policy, text } = await drafted(3, (broker) => {
    for (const name of names) broker.declare({ name }).set({ publishPerSecond: 5, consumers: 4 });
    broker.declare({ name: "mail.eu", vhost: "staging" }).set({ publishPerSecond: 5, consumers: 1 });
    return () => undefined;
  });
  expect(views.map((view) => matchingEntries(policy, { ...view, type: "classic" }).length)).toEqual(views.map(() => 1));
  expect(policy.queues.map(({ rules }) => rules)).toEqual(Array(6).fill({}));
  expect(text).toMatch(/# +warning: 2 {2}# half of the 4 there now/);
});

test("a group's history is that of its slowest queue, and leaves out the time in which the broker was not seen", async () => {
  let isDown = false;
  const failed = { status: "failed", at: 0, problem: { kind: "unreachable", message: "Down.", fix: "Start it." } };
  const { text } = await drafted(
    60,
    (broker) => {
      const [idle, slow] = ["mail.eu", "mail.us"].map((name) => broker.declare({ name }).set({ consumers: 1, perConsumerPerSecond: 10 }));
      return (minute: number) => {
        if (minute === 1) idle.publish(1);
        if (minute === 10) slow.publish(400);
        isDown = minute >= 20 && minute < 40;
      };
    },
    (broker) => () => ({ ...broker.snapshot(), ...(isDown && { queues: failed }) }),
  );
  expect(text).toMatch(/# +warning: 2m {2}# the longest wait in (39|40) min of healthy history was 3\d s; under a day/);
});
