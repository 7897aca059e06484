/** Takes in what people have told Thump. It comes with a snapshot, so history holds it and a replay does the same. */
import type { Feedback } from "@/lib/rabbitmq/snapshot";
import { expectTraffic } from "./baselines/cluster/traffic";
import { expectQueue, resetQueue } from "./baselines/queue/update";
import { type Evaluation, endAsExpected } from "./incidents/alerts";
import type { QueueState } from "./observe/queue/state";
import { subjectKey } from "./rules/subject";
import type { EngineState } from "./state";

/** The incident is found by its subject, since under another config a replay gives it another id. */
function expect({ memory }: EngineState, evaluation: Evaluation, { subject, at }: Feedback): void {
  const incidents = evaluation.alertState.incidents.filter(
    ({ openedAt, alerts }) => openedAt <= at && alerts.some((alert) => subjectKey(alert.subject) === subjectKey(subject)),
  );
  for (const alert of incidents.flatMap(({ alerts }) => alerts)) {
    if (alert.ended) continue;
    const baselines = memory.baselines.queues[subjectKey(alert.subject)];
    if (baselines) expectQueue(baselines);
    expectTraffic(memory.baselines.traffic, memory.cluster.publishers.all, alert.rule);
    endAsExpected(evaluation, alert);
  }
}

/** Gives the queues that it was about. */
export function takeFeedback(state: EngineState, evaluation: Evaluation, feedback: readonly Feedback[]): QueueState[] {
  const { memory } = state;
  for (const one of feedback) {
    memory.feedbackTaken = one.position;
    const key = subjectKey(one.subject);
    const baselines = memory.baselines.queues[key];
    if (one.kind === "expected") expect(state, evaluation, one);
    else if (baselines) memory.baselines.queues[key] = resetQueue(baselines);
  }
  return feedback.flatMap(({ subject }) => memory.queueStates.queues[subjectKey(subject)] ?? []);
}
