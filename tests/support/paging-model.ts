/** The real notify stage, outbox and PagerDuty events on a virtual clock, through a seeded mix of everything that can go wrong. */
import { Outbox, type Recipient } from "@/alerts/delivery/outbox";
import { dropUnknown, endAllAt } from "@/alerts/delivery/removal";
import { Resync } from "@/alerts/delivery/resync";
import { recipientOf } from "@/alerts/delivery/send";
import { SendQueue } from "@/alerts/delivery/send-queue";
import { pagerEvents } from "@/alerts/receivers/pagerduty";
import { DeliveryError, type Fault } from "@/alerts/receivers/receiver";
import type { Incident, IncidentEvent } from "@/lib/engine/incidents/incident";
import { notify } from "@/lib/engine/notify/notify";
import { subjectKey } from "@/lib/engine/rules/subject";
import type { Silence } from "@/lib/engine/notify/silence";
import { type EngineState, newState } from "@/lib/engine/state";
import { alertOn } from "./notifier";
import { configWith } from "./receiver-setup";
import { seededRandom } from "./traffic/random";

const [TROUBLE_SECONDS, SETTLING_SECONDS, POLL_SECONDS] = [420, 240, 5];
const NAMES = Array.from({ length: 9 }, (_, index) => `q${index}`);

/** Each key under two names: once with the default routes, and once with warnings too. */
const CONFIGS = ["a", "b", "c"].map((key) => {
  const pagerduty = { routing_key: key.repeat(32) };
  return [configWith({ pager: { pagerduty } }), configWith({ renamed: { pagerduty } }, { routes: [{ to: "renamed" }] })];
});

interface Saved {
  json: string;
  second: number;
  unsure: boolean;
}

/** Stands in for the rules: 100 waiting is a warning at once, and 1,000 critical. Gives the incidents that have ended. */
function judge(
  { alertState, memory }: EngineState,
  queues: { name: string; vhost: string; ready: number }[],
  now: number,
): IncidentEvent[] {
  const events: IncidentEvent[] = [];
  for (const { name, vhost, ready } of queues) {
    const key = subjectKey({ kind: "queue", vhost, name });
    Object.assign(memory.queueStates.queues, { [key]: { queue: { name, vhost } } });
    let incident: Incident | undefined = alertState.incidents.find(({ alerts }) => alerts[0].subject.name === name);
    if (!incident && ready > 0) {
      const alert = { ...alertOn(name, { severity: "warning" }), since: now, firedAt: now };
      incident = { id: `${name}-${now}`, cluster: "prod", severity: "warning", openedAt: now, ended: null, quiet: null, alerts: [alert] };
      const fired = { incident: incident.id, severity: alert.severity, cause: "" };
      alertState.active[key] = {
        [alert.rule]: { subject: alert.subject, since: now, judgedAt: now, clearSince: null, alreadySo: false, fired },
      };
      alertState.incidents.push(incident);
    }
    if (incident && ready >= 1000) incident.severity = incident.alerts[0].severity = "critical";
    if (!incident || ready > 0) continue;
    incident.ended = incident.alerts[0].ended = { at: now, how: "recovered" };
    events.push({ at: now, kind: "ended", incident });
    delete alertState.active[key];
  }
  alertState.incidents = alertState.incidents.filter(({ ended }) => !ended);
  return events;
}

/** Gives the first broken guarantee, or null. */
export function playHistory(seed: number): string | null {
  const random = seededRandom(seed);
  const queues = NAMES.map((name) => ({ name, vhost: "/", ready: 0 }));
  const startAt = Date.UTC(2030, 0, 7);
  let [second, key, config] = [0, 0, CONFIGS[0][random.pick([0, 1])]];
  const now = () => startAt + second * 1000;
  const silences: Silence[] = [];
  /** What the pager has open: by dedup key, the routing key and the queues that its last trigger named. */
  const pages = new Map<string, { destination: string; queues: string[]; critical: boolean }>();
  let pagerFault: { fault: Fault; until: number } | null = null;
  let [storeDownUntil, deadUntil, disturbedAt] = [0, 0, 0];
  let [saved, backup]: (Saved | null)[] = [null, null];
  let [lastKill, killMidSend] = [-Infinity, false];
  /** Thump keeps no key, so one that is replaced around a restart is out of its reach. */
  const [replaced, outOfReach] = [new Set<string>(), new Set<string>()];
  const [criticalSince, troubledAt] = [new Map<string, number>(), new Map<string, number>()];

  function boot() {
    const [state, entries]: [EngineState, []] = saved ? JSON.parse(saved.json) : [newState("prod"), []];
    const outbox = new Outbox("prod", () => "broker");
    const resync = new Resync(outbox);
    const pager = recipientOf(config.receivers[0]);
    outbox.adopt(entries, true);
    dropUnknown(outbox, (destination) => destination === pager.destination, now());
    if (saved && (saved.unsure || second - saved.second > 3 * POLL_SECONDS + 15 || second < storeDownUntil)) resync.doubt();
    return { state, outbox, resync, pager, ticked: false, senders: new Map([[pager.destination, new SendQueue(pager, 500)]]) };
  }
  let worker: ReturnType<typeof boot> | null = boot();

  /** What the store would hold if it stopped taking writes now. */
  function save() {
    if (!worker || second < storeDownUntil) return;
    saved = { json: JSON.stringify([worker.state, [...worker.outbox.entries.values()]]), second, unsure: worker.resync.inDoubt };
  }

  function kill() {
    worker = null;
    deadUntil = second + Math.round(random.between(1, 50));
    // The restart finds the store as the worker left it.
    if (second < storeDownUntil) storeDownUntil = Math.max(storeDownUntil, deadUntil + 1);
    [lastKill, killMidSend] = [second, false];
    for (const destination of replaced) outOfReach.add(destination);
  }

  function reload(next: typeof config) {
    const [old, pager]: Recipient[] = [config, next].map(({ receivers }) => recipientOf(receivers[0]));
    [config, disturbedAt] = [next, second];
    if (!worker) return;
    worker.pager = pager;
    if (old.destination === pager.destination) return;
    replaced.add(old.destination);
    if (worker.resync.inDoubt || second - lastKill < 180) outOfReach.add(old.destination);
    endAllAt(worker.outbox, old, now());
    worker.senders.set(pager.destination, new SendQueue(pager, 500));
  }

  const some = () => queues.filter(() => random.chance(0.75));
  const EVENTS: [perMinute: number, happen: () => void][] = [
    [3, () => (random.pick(queues).ready = random.pick([0, 0, 100, 1000, 1000]))],
    [0.8, () => some().forEach((queue) => (queue.ready = 1000))],
    [0.2, () => some().forEach((queue) => (queue.ready = 100))],
    [0.6, () => some().forEach((queue) => (queue.ready = 0))],
    [
      0.5,
      () =>
        silences.push({
          id: "",
          author: "",
          reason: "",
          match: { queue: [random.pick([...NAMES, "*"])] },
          startsAt: now(),
          endsAt: now() + random.between(10e3, 120e3),
        }),
    ],
    [0.2, () => reload(CONFIGS[key][random.pick([0, 1])])],
    [0.15, () => worker && key < 2 && reload(CONFIGS[++key][random.pick([0, 1])])],
    [
      0.4,
      () =>
        (pagerFault = {
          fault: random.pick<Fault>(["passing", "unanswered", "settings", "message"]),
          until: second + random.between(1, 90),
        }),
    ],
    [0.3, () => (save(), (storeDownUntil = second + Math.round(random.between(5, 120))))],
    [0.2, () => worker && (save(), kill())],
    [0.2, () => (killMidSend = true)],
    [0.3, () => (save(), (backup = saved && { ...saved, unsure: true }))],
    [0.1, () => worker && backup && (kill(), (saved = backup))],
  ];

  function tick({ state, outbox, resync, pager }: NonNullable<typeof worker>) {
    const events = judge(state, queues, now());
    const { incidents, notificationLog } = state.alertState;
    const messages = notify(
      notificationLog,
      { cluster: "prod", incidents, events, policy: config.policy, silences, acknowledgements: [] },
      now(),
    );
    for (const message of messages) outbox.add(message, pager);
    resync.afterTick(state, true, [pager], now());
    worker!.ticked = true;
  }

  function send(sender: SendQueue, elapsedMs: number): string | undefined {
    const { state, outbox } = worker!;
    if (killMidSend && sender.itemsIn([outbox]).length > 0) save();
    const attempt = sender.next([outbox], now(), elapsedMs);
    if (typeof attempt === "number") return;
    const [report] = attempt.message.reports;
    const { destination } = sender.recipient;
    const fault = pagerFault && second < pagerFault.until ? pagerFault.fault : null;
    for (const { event_action, dedup_key } of pagerEvents(attempt.message, report, "http://thump")) {
      const named = [report, ...(report.others ?? [])].map(({ incident }) => state.alertState.incidents.find(({ id }) => id === incident));
      if (event_action === "trigger" && named.includes(undefined)) return `a trigger named an incident that had ended (${report.reason})`;
      if (fault && !(fault === "unanswered" && random.chance(0.5))) continue;
      const covered = named.map((incident) => incident?.alerts[0].subject.name ?? "");
      if (event_action === "trigger") pages.set(dedup_key, { destination, queues: covered, critical: report.severity === "critical" });
      else if (event_action === "resolve") pages.delete(dedup_key);
    }
    if (killMidSend) return void kill();
    attempt.finish(fault ? { error: new DeliveryError("failed", fault) } : {}, now(), elapsedMs);
  }

  function check(): string | undefined {
    if (!worker || (pagerFault && second < pagerFault.until)) disturbedAt = second;
    const open = [...pages.values()].filter(({ destination }) => !outOfReach.has(destination));
    for (const { name, ready } of queues) {
      const silenced = silences.some(({ match, endsAt }) => now() < endsAt && [name, "*"].includes(match.queue![0]));
      if (ready < 1000 || silenced) criticalSince.set(name, second);
      if (ready > 0) troubledAt.set(name, second);
      const isPaged = open.some((page) => page.critical && page.destination === worker?.pager.destination && page.queues.includes(name));
      if (!isPaged && second - Math.max(disturbedAt, criticalSince.get(name) ?? 0) >= 60)
        return `${name} was critical for a minute with no page`;
    }
    const stale = open.find((page) => second - Math.max(disturbedAt, ...page.queues.map((name) => troubledAt.get(name) ?? 0)) > 180);
    return stale && `the page for ${stale.queues} did not end`;
  }

  for (; second < TROUBLE_SECONDS + SETTLING_SECONDS || second - disturbedAt < SETTLING_SECONDS; second++) {
    if (second > POLL_SECONDS && second < TROUBLE_SECONDS)
      for (const [perMinute, happen] of EVENTS) if (random.chance(perMinute / 60)) happen();
    if (second === TROUBLE_SECONDS) for (const queue of queues) [queue.ready, killMidSend] = [0, false];
    if (second >= deadUntil) worker ??= boot();
    if (worker && second % POLL_SECONDS === 0) tick(worker);
    for (const sender of worker?.ticked ? [...worker.senders.values()] : []) {
      const broken = (worker && send(sender, second * 1000)) || (worker && send(sender, second * 1000 + 500));
      if (broken) return `seed ${seed}, second ${second}: ${broken}`;
    }
    const broken = check();
    if (broken) return `seed ${seed}, second ${second}: ${broken}`;
  }
  return null;
}
