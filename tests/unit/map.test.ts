import { expect, test } from "vitest";
import { Graph, idOf } from "@/app/api/v1/map/graph";
import { BOX, placeGraph } from "@/app/map/layout-graph";
import { newState } from "@/lib/engine/state";
import { stepUnder } from "@/lib/replay/stepping";
import { readQueueFigures, readServices } from "@/lib/store/views/services";
import { Journal } from "@/lib/store/worker/journal";
import { readRecording } from "@/tests/drill/recording";
import { policyOf } from "@/tests/support/config";
import { temporaryStore } from "@/tests/support/store";

/** Three minutes into a recorded drill, in which the publisher of each queue is called after it and many have about the same rate. */
async function drillGraph() {
  const { ticks } = readRecording(new URL("../drill/recorded-run.json.br", import.meta.url));
  const { cluster } = ticks[0]!.snapshot;
  const [state, policy] = [newState(cluster), policyOf("queues: [{ match: orders.*, team: shop }]")];
  const journal = new Journal(cluster, state);
  for (const recorded of ticks.slice(0, 36)) journal.addTick(stepUnder(policy, state, recorded), recorded.now, 5);
  await using store = await temporaryStore();
  await journal.commit(store.db);
  const queues = await readQueueFigures(store.db, cluster);
  const services = await readServices(store.db, cluster, queues);
  return { graph: new Graph(queues, services, null), queues, services };
}

const { graph, queues, services } = await drillGraph();
const noView = async () => null;
const letters = (name: string) => name.replace(/[^a-z]|api$|worker$/gi, "").toLowerCase();

test("a publisher is joined to the queue that it feeds, and to no other", async () => {
  const feeding = services.filter(({ feeds }) => feeds);
  expect(feeding.length).toBeGreaterThan(20);
  for (const { name, feeds } of feeding) expect(feeds!.map((queue) => letters(queue.name).replace(/error$/, ""))).toEqual([letters(name)]);

  const { name, feeds } = feeding[0]!;
  const fed = { kind: "queue", ...feeds![0]! } as const;
  const [from, to] = [idOf({ kind: "service", vhost: "", name }), idOf(fed)];
  expect((await graph.around(graph.find(fed), noView)).edges).toContainEqual({
    from,
    to,
    kind: "publishes",
    perSecond: expect.any(Number),
  });
});

test("with nothing chosen the map is filled, and has every queue that has an alert", async () => {
  const { nodes, total, focus } = await graph.around(null, noView);
  const isAlerting = ({ kind, state }) => kind === "queue" && (state === "warning" || state === "critical");
  expect([focus, nodes.length, total > 40]).toEqual([null, 40, true]);
  expect(nodes.filter(isAlerting).length).toBe([...queues.values()].filter(({ state }) => isAlerting({ kind: "queue", state })).length);
  expect(nodes.filter(isAlerting).length).toBeGreaterThan(1);
});

test("every box has a place of its own inside the picture, and every edge has a line", async () => {
  const map = await graph.around(null, noView);
  const { centres, lines, width, height } = placeGraph(map);
  const boxes = [...centres.values()];
  const overlapping = boxes.filter((a) =>
    boxes.some((b) => a !== b && Math.abs(a.x - b.x) < BOX.width && Math.abs(a.y - b.y) < BOX.height),
  );
  const outside = boxes.filter(({ x, y }) => Math.min(x, width - x) < BOX.width / 2 || Math.min(y, height - y) < BOX.height / 2);
  expect([boxes.length, overlapping, outside]).toEqual([map.nodes.length, [], []]);
  expect(lines.filter(({ path }) => !path.includes("NaN"))).toHaveLength(map.edges.length);
});

test("a service is of the teams whose queues it consumes", () => {
  const ofShop = services.filter(({ teams }) => teams.includes("shop"));
  expect(ofShop).not.toEqual([]);
  expect(ofShop).toEqual(services.filter(({ queues }) => queues.some(({ name }) => name.startsWith("orders."))));
});
