export const MAX_QUEUES = 200_000;
export const MAX_REPLY_BYTES = 128_000_000;

/** A request that outlives its poll stays open this long, so that a second one is not piled on it. */
export const MAX_REQUEST_MS = 120_000;
