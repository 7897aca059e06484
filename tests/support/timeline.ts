import { newState } from "@/lib/engine/state";
import { step } from "@/lib/engine/step";
import { SimulatedBroker } from "@/lib/simulator/broker";
import { policyOf } from "./config";
import { seededRandom } from "./traffic/random";

const MONDAY = Date.UTC(2027, 0, 4);

/** The engine watching a simulated broker on a virtual clock. */
export function timeline({ config = "", seed = 1, pollSeconds = 5, startAt = MONDAY } = {}) {
  const random = seededRandom(seed);
  const broker = new SimulatedBroker({ cluster: "default", startAt, random: () => random.between(0, 1) });
  const watch = {
    broker,
    random,
    state: newState("default"),
    policy: policyOf(config),
    /** Copies of every event, with `seconds` since the start. */
    events: [],
    views: new Map(),
    /** Changes each snapshot before the engine sees it. */
    distort: (snapshot) => snapshot,
    keepViews: true,

    get seconds() {
      return (broker.now - startAt) / 1000;
    },
    get open() {
      return watch.state.alertState.incidents;
    },
    /** Incidents as they were when they first woke someone. */
    get pages() {
      const loud = watch.events.filter(({ kind, incident }) => (kind === "opened" || kind === "escalated") && !incident.quiet);
      return loud.filter(({ incident }, index) => loud.findIndex((other) => other.incident.id === incident.id) === index).map(summarise);
    },

    run(seconds, eachPoll = () => {}, stepSeconds = pollSeconds) {
      for (let left = seconds; left > 0; left -= stepSeconds) {
        eachPoll(watch.seconds);
        broker.advance(stepSeconds);
        const tick = step(
          watch.state,
          watch.distort(broker.snapshot()),
          { policy: watch.policy, silences: [], acknowledgements: [] },
          broker.now,
        );
        for (const event of tick.events) watch.events.push({ ...structuredClone(event), seconds: watch.seconds });
        if (watch.keepViews) for (const view of tick.queues) watch.views.set(view.name, view);
      }
    },
  };
  return watch;
}

export function summarise({ incident, seconds }) {
  const [{ rule, subject, diagnosis }] = incident.alerts;
  return { queue: subject.name, rule, cause: diagnosis.cause, severity: incident.severity, seconds, diagnosis };
}
