/** What cases ask of the alerts that they caused. */
import { BREAKS, type Heard } from "./case";

export const incidents = (alerts: Heard[]) => new Set(alerts.map(({ incident }) => incident)).size;
export const critical = (alerts: Heard[]) => alerts.filter(({ severity }) => severity === "critical");
export const says = (alerts: Heard[], words: RegExp | string) =>
  alerts.some(({ text }) => (typeof words === "string" ? text.includes(words) : words.test(text)));
export const within = (alerts: Heard[], seconds: number) => alerts.filter((alert) => alert.seconds <= BREAKS + seconds);

/** Advice to add consumers, or a diagnosis that blames traffic. */
export const BLAMES_TRAFFIC = /traffic rose|would clear it|(?<!not )\b(add (\d+ )?(more )?consumers?|scale (up|out|to))\b/i;
export const ATTEMPTS_FAIL = /attempts are failing|retries rose/i;
