/** What frameworks and common habit call their special queues. */

const FAILURE = "errors?|skipped|failed|dlq|dead(?:[._-]?letters?)?|poison|parked|parking[._-]?lot";

/** MassTransit's `orders_error` and `orders_skipped`, Spring's `error.orders`, and the usual hand-made ones. */
const ERROR_QUEUE_OF = new RegExp(`^(?:(.+)[._:-](?:${FAILURE})|error\\.(.+))$`, "i");
const SHARED_ERROR_QUEUE = new RegExp(`^(?:${FAILURE})$`, "i");

/** The queue whose failures this one takes, going by its name alone. */
export function errorSourceName(name: string): string | undefined {
  const found = ERROR_QUEUE_OF.exec(name);
  return found?.[1] ?? found?.[2];
}

/** Such as NServiceBus's `error`, which takes the failures of every endpoint. */
export const isSharedErrorName = (name: string): boolean => SHARED_ERROR_QUEUE.test(name);

export const isDelayName = (name: string): boolean => /(^|[._:-])(delay(ed)?|retry|wait|backoff|later)([._:\d-]|$)/i.test(name);

/** Other delay queues may hold work that is scheduled for later. */
export const isRetryName = (name: string): boolean => /(^|[._:-])(retry|retries|backoff)([._:\d-]|$)/i.test(name);

/** The broker's generated names, and Celery's event and control queues. */
export const isTemporaryName = (name: string): boolean => /^amq\.gen-|^celeryev\.|\.celery\.pidbox$/.test(name);
