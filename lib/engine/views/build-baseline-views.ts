import type { QueueFacts } from "@/lib/engine/baselines/queue/facts";
import { FAILURE_FLOOR, LOOP_FLOOR, ceilingOf, learnedThreshold, usualFailures } from "@/lib/engine/baselines/queue/failures";
import { EPISODE_KINDS, type EpisodeKind, baselineOf } from "@/lib/engine/baselines/queue/state";
import { ceilingUnder, meanOf } from "@/lib/signals/baseline";
import { FAILURES, type Failure } from "@/lib/signals/failure-share";
import type { BaselineView } from "./baseline-view";

function ofEpisodes({ baselines, limits }: QueueFacts, quantity: EpisodeKind): BaselineView | null {
  const { weight, outliers } = baselineOf(baselines, quantity);
  const { value, usual, excuse, bounds } = limits[quantity];
  if (weight === 0 && outliers.length === 0) return null;
  return {
    quantity,
    usual: excuse?.value ?? usual,
    limit: value,
    ceiling: ceilingUnder(excuse, bounds),
    weight,
    outliers: outliers.length,
    excuse: excuse?.because,
  };
}

function ofFailure({ baselines, sample }: QueueFacts, quantity: Failure): BaselineView | null {
  const { weight, outliers } = baselineOf(baselines, quantity);
  const usual = usualFailures(baselines, quantity, sample.at);
  if (!usual || (usual.share === 0 && outliers.length === 0)) return null;
  return {
    quantity,
    usual: usual.share,
    limit: learnedThreshold(baselines, quantity, quantity === "requeued" || quantity === "lost" ? LOOP_FLOOR : FAILURE_FLOOR, sample.at),
    ceiling: ceilingOf(quantity),
    weight,
    outliers: outliers.length,
    excuse: usual.excuse?.because,
  };
}

function ofMean({ baselines }: QueueFacts, quantity: "arrivals" | "consumers" | "work"): BaselineView | null {
  const baseline = baselineOf(baselines, quantity);
  const usual = meanOf(baseline);
  return usual === null ? null : { quantity, usual, limit: null, ceiling: null, weight: baseline.weight, outliers: 0 };
}

/** Only those of which something has been learned. */
export const baselineViews = (facts: QueueFacts): BaselineView[] =>
  [
    ...(["arrivals", "consumers", "work"] as const).map((quantity) => ofMean(facts, quantity)),
    ...EPISODE_KINDS.map((quantity) => ofEpisodes(facts, quantity)),
    ...FAILURES.map((quantity) => ofFailure(facts, quantity)),
  ].filter((view) => view !== null);
