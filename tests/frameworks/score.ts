import type { WebhookPayload } from "@/alerts/receivers/webhook";
import { CASES } from "./cases/all";
import { BREAKS, type Case, type Heard } from "./cases/case";
import type { Truth } from "./play";

export interface Sent {
  payload: WebhookPayload;
  at: number;
}

export interface Score {
  title: string;
  broken: boolean;
  heard: Heard[];
  /** The alerts that fired as a warning or worse. */
  alerts: Heard[];
  misses: string[];
}

const BROKER: Case = { title: "the broker itself", names: [], play: async () => {} };

const heardIn = ({ payload, at }: Sent, startedAt: number): Heard[] =>
  payload.alerts.map(({ status, labels, annotations }) => ({
    seconds: (at - startedAt) / 1000,
    incident: annotations.incident!,
    rule: labels.alertname!,
    severity: labels.severity!,
    firing: status === "firing",
    labels,
    text: annotations.description!,
    timeLeft: annotations.time_left ?? null,
  }));

const caseOf = ({ labels, text }: Heard): Case =>
  CASES.find(({ vhost, names }) => (vhost && vhost === labels.vhost) || Object.values(labels).some((value) => names.includes(value))) ??
  CASES.find(({ names }) => names.some((name) => text.includes(name))) ??
  BROKER;

/** A score for each case that was played, and one more for whatever was said of the broker itself. */
export function scoreCases({ startedAt, notes, brokerVersion }: Truth, sent: Sent[]): Score[] {
  const all = sent.flatMap((message) => heardIn(message, startedAt));
  return [...CASES.filter(({ title }) => title in notes), BROKER].map((each) => {
    const { title, right } = each;
    const heard = all.filter((one) => caseOf(one) === each);
    const alerts = heard.filter(({ firing, severity }) => firing && severity !== "info");
    const needless = alerts.filter(({ seconds }) => !right || seconds < BREAKS);
    const held = right?.(alerts.slice(needless.length), notes[title]!, brokerVersion) ?? {};
    const misses = [
      ...new Set(needless.map(({ severity, rule }) => `no needless ${severity} (${rule})`)),
      ...Object.keys(held).filter((check) => !held[check]),
    ];
    return { title, broken: right !== undefined, heard, alerts, misses };
  });
}
