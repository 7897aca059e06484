import type { Problem } from "@/lib/rabbitmq/snapshot";

/** A thrown `Problem`. It keeps nothing of the request, whose URL and headers hold secrets. */
export class Fault extends Error {
  constructor(
    readonly problem: Problem,
    /** The HTTP status, where a reply came. */
    readonly status: number | null = null,
  ) {
    super(`${problem.message} ${problem.fix}`);
  }
}

export function problemOf(error: unknown): Problem {
  if (error instanceof Fault) return error.problem;
  const name = error instanceof Error ? error.name : "unknown error";
  return {
    kind: "broker-error",
    message: `Thump could not read the broker's reply (${name}).`,
    fix: "Report this as a bug in Thump.",
  };
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean =>
  error instanceof Fault && error.status !== null && statuses.includes(error.status);
