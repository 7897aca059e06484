/** The pieces that several cases are made of. */
import { isAtLeast, refusesDeprecatedFeatures } from "@/tests/support/broker-version";
import { podNamer } from "../clients";
import { ENDS, type Stage } from "./case";

/** Debian's Celery declares transient queues and sets a channel-wide prefetch. */
export const takesCelery = (version: string) => !refusesDeprecatedFeatures(version);
export const hasTimeoutPolicy = (version: string) => isAtLeast(version, "3.12");

/** What NestJS's client sends for an event. */
export const NEST_EVENT = JSON.stringify({ pattern: "work", data: { id: 1 } });

export const celeryWorker = (stage: Stage, deployment: string, settings: object = {}, concurrency = 2) =>
  stage.start("celery worker", settings, ["--hostname", `celery@${podNamer(deployment)()}`, "--concurrency", String(concurrency)]);

export const publisher = (stage: Stage, name: string, key: string, perSecond: number, settings: object = {}) =>
  stage.start("pika publisher", { name, key, perSecond, ...settings });

export const deadLettersTo = (queue: string) => ({ "x-dead-letter-exchange": "", "x-dead-letter-routing-key": queue });

export async function every(stage: Stage, seconds: number, from: number, act: () => unknown) {
  for (let next = from; next < ENDS; next += seconds) {
    await stage.at(next);
    await act();
  }
}
