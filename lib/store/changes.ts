/** What changed on each cluster, as the engine found it or as someone reported it. */
import { randomBytes } from "node:crypto";
import type { Change } from "@/lib/engine/observe/changes/change";
import type { Note, QueueId } from "@/lib/rabbitmq/snapshot";
import type { Db } from "./db";
import type { QueueRef } from "./rows/ids";
import { putRows } from "./rows/put-rows";
import type { Tables } from "./schema/tables";
import { readQueue } from "./views/queues";

type Row = Tables["changes"];

/** In a column that says what a change bears on: it names none. */
const ANY = "";

export type StoredChange = Omit<Change, "queues">;

export const CHANGE_KEY = ["cluster", "id", "vhost", "queue"] as const;

/** One for each queue that it names, so that a queue's changes are found by an index. */
export function changeRows(cluster: string, { queues, ...change }: Change): Row[] {
  const { id, at, kind, service = ANY } = change;
  const row = { cluster, id, at, kind, service, change: JSON.stringify(change) };
  return queues?.length ? queues.map(({ vhost = ANY, name }) => ({ ...row, vhost, queue: name })) : [{ ...row, vhost: ANY, queue: ANY }];
}

/** With no cluster it bears on all of them. */
export async function addNote(
  db: Db,
  { cluster = ANY, queue, vhost, ...note }: Omit<Note, "id"> & { cluster?: string },
): Promise<StoredChange> {
  const change = { id: `note-${randomBytes(8).toString("hex")}`, kind: "note" as const, ...note };
  await putRows(db, "changes", changeRows(cluster, { ...change, queues: queue === undefined ? undefined : [{ vhost, name: queue }] }));
  return change;
}

/** For the engine. */
export async function notesSince(db: Db, cluster: string, from: number): Promise<Note[]> {
  const notes = db.selectFrom("changes").selectAll().where("at", ">=", from).where("kind", "=", "note");
  const rows = await notes.where("cluster", "in", [cluster, ANY]).orderBy("at", "desc").limit(100).execute();
  return rows.map(({ change, vhost, queue }) => {
    const { kind, ...note } = JSON.parse(change) as Note & Pick<Change, "kind">;
    return { ...note, ...(queue !== ANY && { queue }), ...(vhost !== ANY && { vhost }) };
  });
}

export interface ChangeQuery {
  cluster?: string;
  from: number;
  to: number;
  /** Keeps the changes to these, and those to the whole cluster. */
  about?: { services: readonly string[]; queues: readonly QueueId[] };
  limit: number;
}

export const aboutQueue = async (db: Db, queue: QueueRef): Promise<NonNullable<ChangeQuery["about"]>> => ({
  services: (await readQueue(db, queue))?.services ?? [],
  queues: [queue],
});

/** A service can have thousands of queues, and a query only so many terms. */
const MOST_QUEUES = 200;

/** Newest first. */
export async function listChanges(db: Db, { cluster, from, to, about, limit }: ChangeQuery): Promise<StoredChange[]> {
  let changes = db.selectFrom("changes").where("at", ">=", from).where("at", "<=", to);
  if (cluster !== undefined) changes = changes.where("cluster", "in", [cluster, ANY]);
  if (about)
    changes = changes.where((row) =>
      row.or([
        row("service", "=", ANY).and("queue", "=", ANY),
        ...about.services.slice(0, MOST_QUEUES).map((service) => row("service", "=", service)),
        ...about.queues.slice(0, MOST_QUEUES).map(({ vhost, name }) => row("queue", "=", name).and("vhost", "in", [vhost, ANY])),
      ]),
    );
  const rows = await changes.select(["at", "change"]).distinct().orderBy("at", "desc").limit(limit).execute();
  return rows.map(({ change }) => JSON.parse(change) as StoredChange);
}
