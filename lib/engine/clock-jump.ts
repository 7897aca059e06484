import type { EngineState } from "./state";

/** Every moment in the state is named so. What is learned by the hour of the day is not, and stays where it is. */
const MOMENT = /^(at|since)$|(At|Since)$/;

/** 0 and null stand for "never". */
const moved = (value: unknown, byMs: number): unknown => (typeof value === "number" && value > 0 ? value + byMs : value);

function moveMoments(value: unknown, byMs: number, done: Set<unknown>): void {
  if (typeof value !== "object" || value === null || done.has(value)) return;
  done.add(value);
  const fields = value as Record<string, unknown>;
  for (const [name, field] of Object.entries(fields)) {
    if (name === "points" && Array.isArray(field)) for (const point of field) point[0] = moved(point[0], byMs);
    else if (typeof field === "number" && MOMENT.test(name)) fields[name] = moved(field, byMs);
    else if (Array.isArray(field) && MOMENT.test(name)) fields[name] = field.map((moment) => moved(moment, byMs));
    else moveMoments(field, byMs, done);
  }
}

/**
 * Moves all that the engine remembers along with the clock, so that no hold, age or reminder gains or loses the time that was skipped.
 * A clock that has gone back shows by itself. One that has gone forward looks like a long wait, so the worker has to say.
 */
export function followClock(state: EngineState, saidJumpMs: number, now: number): void {
  const { memory } = state;
  const jumpMs = saidJumpMs + Math.min(0, now - ((memory.steppedAt ?? -Infinity) + saidJumpMs));
  if (jumpMs !== 0) {
    moveMoments(state, jumpMs, new Set());
    // A machine that was suspended has missed real traffic.
    memory.queueStates.brokenAt = memory.steppedAt ?? 0;
  }
  memory.steppedAt = now;
}
