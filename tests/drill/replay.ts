import { loadThumpConfig } from "@/alerts/config";
import { webhookPayload } from "@/alerts/receivers/webhook";
import type { QueueView } from "@/lib/engine/views/queue-view";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { agedTo } from "@/lib/store/views/aged-view";
import { folderWith } from "@/tests/support/config";
import { heardIn } from "./heard";
import type { Recording } from "./recording";
import type { Outcome } from "./report";
import { estimatesIn } from "./score-ages";

/** Never contacted: the replay only renders what would be sent. */
export const UNUSED_URL = "http://127.0.0.1:9";

export function defaultPolicy() {
  using folder = folderWith({ "thump.yaml": "" });
  return loadThumpConfig({ THUMP_WEBHOOK_URL: UNUSED_URL }, folder.at("thump.yaml")).policy;
}

/** Feeds a recording through the engine with no config. A message counts as heard at the tick that made it. */
export function replayDrill({ ticks }: Pick<Recording, "ticks">): Outcome {
  const inputs = { policy: defaultPolicy(), silences: [], acknowledgements: [] };
  const state = newState(ticks[0]!.snapshot.cluster);
  const views = new Map<string, QueueView>();
  const outcome: Outcome = { heard: [], estimates: [] };
  for (const { now, snapshot } of ticks) {
    const { messages, queues } = step(state, snapshot, inputs, now);
    for (const view of queues) views.set(view.name, view);
    outcome.heard.push(...messages.flatMap((message) => heardIn(webhookPayload(message, UNUSED_URL), now)));
    outcome.estimates.push(
      ...estimatesIn(
        Array.from(views.values(), (view) => agedTo(view, now)),
        now,
      ),
    );
  }
  return outcome;
}
