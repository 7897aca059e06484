import type { Db } from "@/lib/store/db";
import { addIdentities, convertOutbox, endOversizedSilences } from "./from-format-1";
import { addQueueMetrics } from "./from-format-2";

/**
 * The steps that build a store, in the SQL that SQLite and PostgreSQL share. A released one is never edited: add another.
 * `number` holds any JavaScript number, where PostgreSQL would refuse a fraction as a bigint. `text` sorts by code point on both.
 */
const FIRST_TABLES = `
  create table worker (
    id integer primary key, version text not null, started_at number not null, ticked_at number not null,
    poll_interval_seconds number not null);
  create table config (
    id integer primary key, policy text not null, hash text not null, git_commit text, loaded_at number not null, error text);
  create table clusters (
    name text primary key, view text not null, ticked_at number not null, poll_interval_seconds number not null, poll_seconds number);
  create table cluster_parts (
    cluster text not null, part text not null, at number not null, value text not null, primary key (cluster, part));
  create table engine_ledgers (cluster text primary key, ledger text not null);
  create table engine_checkpoints (cluster text primary key, at number not null, state bytea not null);

  create table queues (
    id bigint primary key, cluster text not null, vhost text not null, name text not null, search text not null,
    type text not null, role text not null, team text, state text not null, badness number not null,
    ready number, unacked number, consumers number, in_per_second number, out_per_second number,
    age_seconds number, dead_letters_per_second number);
  create table queue_views (queue_id bigint primary key, sparkline text not null, view text not null);

  create table incidents (
    id text primary key, cluster text not null, severity text not null, opened_at number not null, ended_at number,
    incident text not null);
  create index incidents_by_end on incidents (ended_at);
  create index incidents_by_opening on incidents (opened_at);
  create table incident_events (
    incident_id text not null, at number not null, position integer not null, kind text not null, entry text not null,
    primary key (incident_id, at, position));
  create table incident_queues (queue_id bigint not null, incident_id text not null, primary key (queue_id, incident_id));

  create table history_spans (id bigint primary key, cluster text not null, from_at number not null, checkpoint bytea not null);
  create table history_tail (span bigint not null, tick integer not null, lines text not null, primary key (span, tick));
  create table history_chunks (
    span bigint not null, first_tick integer not null, track integer not null, data bytea not null,
    primary key (span, track, first_tick));

  create table series_tail (cluster text not null, at number not null, lines text not null);
  create table series_chunks (
    queue_id bigint not null, tier text not null, from_at number not null, to_at number not null, data bytea not null);
  create index series_chunks_by_queue on series_chunks (queue_id, tier, to_at, from_at);
  create index series_chunks_by_age on series_chunks (tier, to_at);
  create table watches (cluster text not null, from_at number not null, to_at number not null, primary key (cluster, from_at));

  create table outbox (id text primary key, position bigint not null, cluster text not null, receiver text not null, message text not null);
  create index outbox_in_order on outbox (position, id, cluster, receiver);
  create table deliveries (
    message_id text not null, incident_id text not null, receiver text not null, reason text not null, severity text not null,
    incident_count integer not null, queued_at number not null, status text not null, finished_at number, error text, thread text,
    primary key (message_id, incident_id));
  create index deliveries_by_incident on deliveries (incident_id);
  create table receivers (name text primary key, health text not null);
  create table silences (
    id text primary key, matcher text not null, author text not null, reason text not null,
    starts_at number not null, ends_at number not null);
  create index silences_by_end on silences (ends_at);
  create table acknowledgements (
    incident_id text not null, severity text not null, author text not null, note text, at number not null,
    primary key (incident_id, severity));

  create table members (id text primary key, clusters text not null, expires_at number not null);
  create table leases (name text primary key, holder text not null references members on delete cascade)`;

const RECONCILING_OUTBOX = `
  alter table engine_ledgers rename to alert_states;
  alter table alert_states rename column ledger to state;
  alter table alert_states add column identity text not null default '{"addresses":[],"brokerName":null}';
  alter table alert_states add column status text not null default 'stopped';

  alter table history_chunks rename column track to column_id;

  alter table outbox rename to outbox_1;
  create table outbox (
    cluster text not null, id text not null, receiver text not null, message_id text, entry text not null, primary key (cluster, id));
  create table handed_over_entries (cluster text not null, id text not null, entry text not null, primary key (cluster, id));
  create table sent_reports (id text primary key, due_at number not null);
  create table ended_sessions (id text primary key, expires_at number not null)`;

const CHANGES = `
  create table changes (
    cluster text not null, id text not null, vhost text not null, queue text not null, service text not null, at number not null,
    kind text not null, change text not null, primary key (cluster, id, vhost, queue));
  create index changes_by_time on changes (at)`;
const FEEDBACK = `
  create table feedback (
    position integer primary key, cluster text not null, kind text not null, subject text not null, incident_id text,
    author text not null, note text, at number not null)`;

const NOTES_AND_SILENCES = `
  create table incident_notes (incident_id text not null, at number not null, author text not null, note text, primary key (incident_id, at, author));
  alter table silences add column incident_id text`;

/** For each format, the statements and conversions that lead to it from the one before. */
export const MIGRATIONS: (string | ((trx: Db) => Promise<void>))[][] = [
  [FIRST_TABLES],
  [
    RECONCILING_OUTBOX,
    NOTES_AND_SILENCES,
    addIdentities,
    convertOutbox,
    endOversizedSilences,
    "drop table outbox_1; alter table deliveries drop column thread",
    CHANGES,
    FEEDBACK,
  ],
  ["alter table queues add column metrics text not null default '{}'", addQueueMetrics],
];
