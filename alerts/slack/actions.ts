/** What each button does. Any of them can be repeated with no further effect, so a click that Slack sends twice acts once. */
import { hash } from "node:crypto";
import type { ButtonId } from "@/alerts/receivers/slack-buttons";
import { Forbidden, checkIncident, permittedMatch } from "@/lib/access/permissions";
import type { Rights } from "@/lib/access/rights";
import type { Incident } from "@/lib/engine/incidents/incident";
import { storyOf } from "@/lib/engine/incidents/story";
import { globsToSilence, matchOf } from "@/lib/engine/notify/silence-match";
import { acknowledge } from "@/lib/store/alerting/acknowledgements";
import { markExpected, readExpectations } from "@/lib/store/alerting/feedback";
import { readIncident } from "@/lib/store/alerting/incidents";
import { addSilence, currentSilences, isRepeat } from "@/lib/store/alerting/silences";
import type { Db } from "@/lib/store/db";
import { duration } from "@/lib/text/quantities";

export interface Click {
  /** The same each time that Slack sends this click. */
  id: string;
  button: ButtonId;
  incident: string;
  user: { id: string; name: string };
  rights: Rights;
}

/** Said in the message's thread, or only to whoever clicked. */
export type Reply = { to: "thread" | "user"; text: string } | null;

type Action = (db: Db, incident: Incident, click: Click) => Promise<Reply>;

const HOUR_SECONDS = 3600;
/** A silence that nobody remembers must still end. */
const LONGEST_SECONDS = 7 * 24 * HOUR_SECONDS;
const REASON = "Silenced from Slack";

const ENDED: Reply = { to: "user", text: "That incident has ended." };

/** The engine reports an acknowledgement to every receiver, this one included. */
const acknowledgeIt: Action = async (db, { id }, { user }) => {
  const standing = await acknowledge(db, { incident: id, author: user.name, note: null, at: Date.now() });
  if (!standing) return ENDED;
  return standing.author === user.name
    ? null
    : { to: "user", text: `${standing.author} had acknowledged it already. You are on its timeline too.` };
};

/** With no `seconds`, until the incident ends. */
const silenceIt =
  (seconds?: number): Action =>
  async (db, incident, { id, user, rights }) => {
    const now = Date.now();
    const silence = {
      id: hash("sha256", id).slice(0, 12),
      match: await permittedMatch(db, rights, matchOf(globsToSilence(incident.alerts))),
      author: user.name,
      reason: REASON,
      startsAt: now,
      endsAt: now + (seconds ?? LONGEST_SECONDS) * 1000,
      incident: seconds ? undefined : incident.id,
    };
    if ((await currentSilences(db, now)).some((other) => isRepeat(silence, other)) || !(await addSilence(db, silence))) return null;
    const length = seconds ? `for ${duration(seconds)}` : "until it ends";
    return { to: "thread", text: `Silenced by ${user.name} ${length}: ${storyOf(incident).title}` };
  };

const expectIt: Action = async (db, incident, { user }) => {
  if ((await readExpectations(db, incident.id)).length > 0) return null;
  await markExpected(db, incident, { author: user.name, note: null, at: Date.now() });
  return { to: "thread", text: `${user.name} says that this is expected. It ends at the next poll.` };
};

const ACTIONS: Record<ButtonId, Action> = {
  acknowledge: acknowledgeIt,
  "silence-1h": silenceIt(HOUR_SECONDS),
  "silence-4h": silenceIt(4 * HOUR_SECONDS),
  "silence-until-end": silenceIt(),
  expected: expectIt,
};

/** Every change that is made from Slack goes through here. */
export async function actOnClick(db: Db, click: Click): Promise<Reply> {
  const incident = await readIncident(db, click.incident);
  if (!incident || incident.ended) return ENDED;
  try {
    await checkIncident(db, click.rights, incident.id);
    return await ACTIONS[click.button](db, incident, click);
  } catch (error) {
    if (error instanceof Forbidden) return { to: "user", text: error.message };
    throw error;
  }
}
