import * as z from "zod";
import { Refusal, guarded, readBody, readQuery } from "@/app/api/guard";
import { moment } from "@/app/api/parameters";
import { store } from "@/app/api/store";
import { authorOf } from "@/app/api/v1/silences/author";
import { checkNote } from "@/lib/access/permissions";
import { noteRequest } from "@/lib/engine/observe/changes/note-request";
import { aboutQueue, addNote, listChanges } from "@/lib/store/changes";
import { readLoadedConfig } from "@/lib/store/worker/loaded-config";
import type { ChangeList } from "./list";

const WEEK_MS = 7 * 86_400_000;

const parameters = z
  .object({
    cluster: z.string().optional(),
    vhost: z.string().optional(),
    queue: z.string().optional(),
    service: z.string().optional(),
    from: moment.optional(),
    to: moment.optional(),
    limit: z.coerce.number().int().min(0).max(1000).default(200),
  })
  .refine(
    ({ cluster, vhost, queue }) => (queue ? cluster && vhost : !vhost),
    "To narrow to a queue, give all of cluster, vhost and queue.",
  );

export const GET = guarded(async ({ request }): Promise<ChangeList> => {
  const { cluster, vhost, queue: name, service, limit, to = Date.now(), from = to - WEEK_MS } = readQuery(request, parameters);
  const db = await store();
  const queue = cluster && vhost && name ? { cluster, vhost, name } : undefined;
  const about = queue ? await aboutQueue(db, queue) : service === undefined ? undefined : { services: [service], queues: [] };
  return { items: await listChanges(db, { cluster, from, to, about, limit }) };
});

export const POST = guarded(async ({ request, user }) => {
  const asked = await readBody(request, noteRequest);
  const db = await store();
  const clusters = (await readLoadedConfig(db))?.policy.clusters;
  if (asked.cluster !== undefined && clusters?.every(({ name }) => name !== asked.cluster))
    throw new Refusal(404, `Thump watches no cluster called ${asked.cluster}.`);
  await checkNote(db, user, asked);
  const author = authorOf(user, asked.author ?? (user.name ? undefined : "API"));
  return Response.json(await addNote(db, { ...asked, author, at: Date.now() }), { status: 201 });
}, "responder");
