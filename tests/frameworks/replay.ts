import { webhookPayload } from "@/alerts/receivers/webhook";
import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import type { Recorded } from "@/lib/store/history/format";
import { UNUSED_URL, defaultPolicy } from "@/tests/drill/replay";
import type { Truth } from "./play";
import type { Sent } from "./score";

export interface Recording {
  truth: Truth;
  ticks: Recorded[];
}

/** What the engine would send, with no config. */
export function replay({ ticks }: Recording): Sent[] {
  const inputs = { policy: defaultPolicy(), silences: [], acknowledgements: [] };
  const state = newState(ticks[0]!.snapshot.cluster);
  return ticks.flatMap(({ now, snapshot }) =>
    step(state, snapshot, inputs, now).messages.map((message) => ({ payload: webhookPayload(message, UNUSED_URL), at: now })),
  );
}
