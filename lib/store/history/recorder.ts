import type { Policy } from "@/lib/config/policy";
import type { EngineState } from "@/lib/engine/state";
import { compress } from "@/lib/store/rows/compression";
import { idOf } from "@/lib/store/rows/ids";
import type { Tables } from "@/lib/store/schema/tables";
import { Encoder } from "./encoder";
import type { Recorded } from "./format";

/** A replay starts at a span's checkpoint, so this is the most that it steps through before the time that was asked for. */
const SPAN_MS = 6 * 3_600_000;

export interface HistoryRows {
  span: Tables["history_spans"] | null;
  tick: Tables["history_tail"];
}

/** Gives the rows for each snapshot in turn. Call it before the step, with the state and the policy that the step is given. A new policy starts a span. */
export function createRecorder(cluster: string): (recorded: Recorded, state: EngineState, policy?: Policy) => HistoryRows {
  let open: { id: number; from: number; encoder: Encoder; policy?: Policy } | undefined;
  return (recorded, state, policy) => {
    const { now } = recorded;
    let span: HistoryRows["span"] = null;
    if (!open || open.encoder.full || now - open.from >= SPAN_MS || policy !== open.policy) {
      open = { id: idOf(cluster, now), from: now, encoder: new Encoder(), policy };
      span = { id: open.id, cluster, from_at: now, checkpoint: compress(JSON.stringify({ ...state, policy })) };
    }
    return { span, tick: { span: open.id, tick: open.encoder.ticks, lines: open.encoder.encode(recorded) } };
  };
}
