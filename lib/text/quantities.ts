/** Figures as people read them. Pages, messages and commands all word them here. */

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const twoDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 2 });

/** 2,400 */
export function count(value: number): string {
  const rounded = Math.round(value) + 0;
  // Intl is slow, and every firing alert is worded anew at every tick.
  return Math.abs(rounded) < 1000 ? String(rounded) : whole.format(rounded);
}

/** 0.25, 4.5, 120: fractions only where they matter. */
export const amount = (value: number): string => (Math.abs(value) < 10 ? twoDigits.format(value + 0) : count(value));

/** 1 consumer, 2 consumers */
export const plural = (value: number, noun: string): string => `${count(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;

/** 120/s, 2/min */
export function rate(perSecond: number): string {
  const size = Math.abs(perSecond);
  if (size === 0 || size >= 0.5) return `${amount(perSecond)}/s`;
  return size >= 1 / 120 ? `${amount(perSecond * 60)}/min` : `${amount(perSecond * 3600)}/h`;
}

/** 25% for 0.25 */
export const percent = (share: number): string => `${amount(share * 100)}%`;

/** 250 ms, 20 s, 2 min, 1.5 h, 3 d */
export function duration(seconds: number): string {
  if (seconds > 0 && seconds < 1) return `${amount(seconds * 1000)} ms`;
  if (seconds < 120 && seconds !== 60) return `${count(seconds)} s`;
  if (seconds < 3600) return `${amount(seconds / 60)} min`;
  return seconds < 48 * 3600 ? `${amount(seconds / 3600)} h` : `${amount(seconds / 86_400)} d`;
}

const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB", "PB"];

/** 5 MB, in powers of 1,000 */
export function size(bytes: number): string {
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(1, Math.abs(bytes))) / 3));
  return `${amount(bytes / 1000 ** power)} ${BYTE_UNITS[power]}`;
}

/** "a, b and 3 more" */
export function list(names: readonly string[], most = 3): string {
  const shown = names.length > most ? [...names.slice(0, most), `${count(names.length - most)} more`] : names;
  return shown.length > 1 ? `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}` : shown.join("");
}

/** By the unit that a rule declares. */
export const UNIT_WORDS = { duration, share: percent, count, rate, size };
