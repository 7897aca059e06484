/** A view lists at most this many consumers, publishers or instances. */
export const MOST_ROWS = 200;
