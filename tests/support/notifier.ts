/** Made-up incidents, and a virtual clock on which to notify of them. */
import type { Policy, Severity } from "@/lib/config/policy";
import { notify } from "@/lib/engine/notify/notify";
import { newNotificationLog } from "@/lib/engine/notify/log";
import type { Message } from "@/lib/engine/notify/message";
import type { Acknowledgement, Silence } from "@/lib/engine/notify/silence";
import { type Alert, type Ending, type Incident, type IncidentEvent, type Subject, alertKey } from "@/lib/engine/incidents/incident";
import { policyOf } from "./config";

/** A Monday, at midnight UTC. */
const START = Date.UTC(2030, 0, 7);
const TICK_MS = 5000;

type Traits = Partial<Pick<Alert, "rule" | "severity" | "team" | "runbook">> & Partial<Pick<Subject, "kind" | "vhost" | "cluster">>;

export function alertOn(name: string, { kind = "queue", vhost = "/", cluster = "prod", ...traits }: Traits = {}): Alert {
  const subject = { kind, cluster, vhost: kind === "queue" ? vhost : null, name };
  const rule = traits.rule ?? (kind === "queue" ? "no-consumers" : "node-down");
  const diagnosis = {
    cause: rule,
    title: `${name} is in trouble`,
    summary: `2,400 messages wait in ${name}.`,
    timeLeft: "Its 2 min deadline passes in about 5 min.",
    nextStep: `Start the consumers of ${name}.`,
    figures: [{ label: "Oldest", value: "20 s", threshold: "2 min" }],
  };
  const blank = {
    severity: "critical" as Severity,
    team: null,
    runbook: null,
    since: 0,
    firedAt: 0,
    ended: null,
    unknownBecause: null,
  };
  return { key: alertKey(rule, subject), rule, subject, diagnosis, ...blank, ...traits };
}

export function createNotifier(policy: Policy, start = START) {
  let state = newNotificationLog();
  let events: IncidentEvent[] = [];
  let opened = 0;

  const self = {
    policy,
    now: start,
    incidents: [] as Incident[],
    silences: [] as Silence[],
    acknowledgements: [] as Acknowledgement[],

    open(first: Alert, ...more: Alert[]): Incident {
      const alerts: Incident["alerts"] = [first, ...more];
      for (const alert of alerts) alert.since = alert.firedAt = self.now;
      const severity = alerts.some((alert) => alert.severity === "critical") ? "critical" : "warning";
      const incident: Incident = {
        id: `i${++opened}`,
        cluster: "prod",
        severity,
        openedAt: self.now,
        ended: null,
        quiet: null,
        alerts,
      };
      self.incidents.push(incident);
      return incident;
    },
    worsen(incident: Incident) {
      incident.severity = incident.alerts[0].severity = "critical";
    },
    endAlert(incident: Incident, alert: Alert) {
      alert.ended = { at: self.now, how: "recovered" };
      incident.alerts.sort((one, other) => Number(!!one.ended) - Number(!!other.ended));
    },
    end(incident: Incident, how: Ending = "recovered") {
      incident.ended = { at: self.now, how };
      for (const alert of incident.alerts) alert.ended ??= incident.ended;
      self.incidents = self.incidents.filter((one) => one !== incident);
      events.push({ at: self.now, kind: "ended", incident });
    },
    silence(match: Silence["match"], seconds: number) {
      self.silences.push({
        id: "s",
        match,
        author: "on-call",
        reason: "deploy",
        startsAt: self.now,
        endsAt: self.now + seconds * 1000,
      });
    },
    acknowledge({ id, severity }: Incident) {
      self.acknowledgements.push({ incident: id, severity, author: "on-call", note: null, at: self.now });
    },
    /** As after a restart: nothing survives but the state's JSON. */
    restart() {
      state = JSON.parse(JSON.stringify(state));
    },
    state: () => state,
    /** Ticks for this long, or once. */
    run(seconds = TICK_MS / 1000): Message[] {
      const messages: Message[] = [];
      for (const until = self.now + seconds * 1000; self.now < until; self.now += TICK_MS) {
        messages.push(...notify(state, { ...self, cluster: "prod", events }, self.now));
        events = [];
      }
      return messages;
    },
  };
  return self;
}

const SETTINGS = {
  chat: "slack: { url: http://127.0.0.1/a }",
  checkout: "slack: { url: http://127.0.0.1/b }",
  boss: "slack: { url: http://127.0.0.1/c }",
  bot: "slack_bot: { token: xoxb-1, channel: C01 }",
  pager: `pagerduty: { routing_key: ${"k".repeat(32)} }`,
  hook: "webhook: { url: http://127.0.0.1/d }",
  am: "alertmanager: { url: http://127.0.0.1/e }",
};

/** With these receivers, and `more` of thump.yaml. */
export const notifier = (names: (keyof typeof SETTINGS)[], more = "") =>
  createNotifier(policyOf(`receivers:\n${names.map((name) => `  - { name: ${name}, ${SETTINGS[name]} }\n`).join("")}${more}`));

/** Who was told, and why. */
export const gist = (messages: Message[]) =>
  messages.map(({ receiver, reports }) => `${receiver} ${reports.map(({ reason }) => reason).join("+")}`);
