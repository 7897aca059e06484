/** How a kind of receiver wants to be told. */
export interface Manner {
  /** People read it, so storms become digests. A machine gets every alert, an incident a message. */
  people?: true;
  /** It wakes somebody, so it gets only what is critical unless a route says otherwise. */
  pages?: true;
  /** It can take in a change without notifying anyone anew. */
  updates?: true;
  /** It forgets alerts that are not sent again, and takes any number of incidents at once. */
  forgets?: true;
}

const MANNERS = {
  slack: { people: true },
  slack_bot: { people: true, updates: true },
  teams: { people: true },
  discord: { people: true },
  email: { people: true },
  pagerduty: { pages: true, updates: true },
  webhook: { updates: true },
  alertmanager: { updates: true, forgets: true },
} satisfies Record<string, Manner>;

export type ReceiverKind = keyof typeof MANNERS;

export const mannerOf = ({ kind }: { kind: string }): Manner => MANNERS[kind as ReceiverKind];

/** A program that keeps track of single alerts. */
export const tracksAlerts = ({ people, pages }: Manner): boolean => !people && !pages;
