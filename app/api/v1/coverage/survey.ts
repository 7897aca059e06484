/** The coverage of a team's queues, or of all. It takes seconds, so it is worked out in the background and kept. */
import { type TeamGaps, gapsByTeam } from "@/lib/coverage/gaps";
import { MOST_SURVEYED, selectQueues } from "@/lib/coverage/selection";
import type { Db } from "@/lib/store/db";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import { nameInVhost } from "@/lib/text/names";
import { analysisThread } from "@/app/api/analysis-thread";

export interface Survey {
  /** When it was begun. */
  at: number;
  /** How many of `total` queues have been played. */
  done: number;
  total: number;
  /** The least busy, past the limit. */
  leftOut: number;
  /** Those with an alert now, or with no figures. */
  notPlayed: string[];
  /** Null until all are done. */
  teams: TeamGaps[] | null;
}

interface Kept {
  survey: Survey;
  configHash: string | undefined;
  failure?: unknown;
}

const KEEP_MS = 10 * 60_000;

const shared = globalThis as { thumpSurveys?: Map<string | undefined, Kept> };

/** Starts one if there is none, or if the last is old or was of another config. */
export async function surveyOf(db: Db, team: string | undefined): Promise<Survey> {
  const surveys = (shared.thumpSurveys ??= new Map<string | undefined, Kept>());
  const configHash = (await readLoadedConfig(db))?.hash;
  const last = surveys.get(team);
  if (last?.failure) {
    surveys.delete(team);
    throw last.failure;
  }
  const standing = (): Survey | undefined => {
    const { survey, configHash: playedUnder } = surveys.get(team) ?? {};
    return survey && (!survey.teams || (playedUnder === configHash && Date.now() - survey.at < KEEP_MS)) ? survey : undefined;
  };
  const queues = standing() ? [] : await selectQueues(db, { team });
  // Another request may have begun one meanwhile.
  const begun = standing();
  if (begun) return begun;

  const chosen = queues.slice(0, MOST_SURVEYED);
  const survey: Survey = {
    at: Date.now(),
    done: 0,
    total: chosen.length,
    leftOut: queues.length - chosen.length,
    notPlayed: [],
    teams: [],
  };
  const kept: Kept = { survey, configHash };
  if (chosen.length === 0) return survey;
  survey.teams = null;
  analysisThread()
    .ask("coverage", chosen, (done) => (survey.done = done))
    .then((covered) => {
      survey.notPlayed = covered.filter(({ notPlayed }) => notPlayed).map(({ name, vhost }) => nameInVhost(name, vhost));
      survey.teams = gapsByTeam(covered);
    })
    .catch((failure: unknown) => (kept.failure = failure));
  surveys.set(team, kept);
  return survey;
}
