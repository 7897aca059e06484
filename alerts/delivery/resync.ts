import { GRACE_MS, Orphans } from "./orphans";
import type { Outbox, Recipient } from "./outbox";
import { RULES } from "@/lib/engine/rules/registry";
import type { EngineState } from "@/lib/engine/state";

const RULE_IDS = RULES.map(({ id }) => id);

function subjectsOf({ memory }: EngineState) {
  return [
    ...Object.values(memory.queueStates.queues).map(({ queue: { vhost, name } }) => ({ kind: "queue" as const, vhost, name })),
    ...memory.cluster.nodes.all.map(({ node: { name } }) => ({ kind: "node" as const, vhost: null, name })),
  ];
}

/** Keeps what the destinations hold in line with the engine, also where the outbox's own record cannot be trusted. */
export class Resync {
  readonly orphans;
  /** For how long the cluster has been seen since the record fell into doubt; null while it is trusted. */
  private seenInDoubtMs: number | null = null;
  private seenAt: number | null = null;

  constructor(outbox: Outbox) {
    this.orphans = new Orphans(outbox);
  }

  get inDoubt(): boolean {
    return this.seenInDoubtMs !== null;
  }

  /** Pages may have been opened or ended with no record of it, so every page that this cluster could have is sent again or ended. */
  doubt(): void {
    this.seenInDoubtMs ??= 0;
    this.orphans.reconfirmPages();
  }

  trust(): void {
    this.seenInDoubtMs = null;
  }

  afterTick(state: EngineState, seen: boolean, recipients: Recipient[], now: number): void {
    const seenMs = Math.min(GRACE_MS, Math.max(0, now - (this.seenAt ?? now)));
    this.seenAt = seen ? now : null;
    if (!seen) return;
    if (this.seenInDoubtMs !== null && (this.seenInDoubtMs += seenMs) >= GRACE_MS) {
      this.seenInDoubtMs = null;
      for (const pager of recipients.filter(({ capabilities }) => capabilities.pages)) {
        this.orphans.assumeOpen(pager, subjectsOf(state), RULE_IDS, now);
      }
    }
    this.orphans.reconcile(state.alertState, recipients, seenMs, now);
  }
}
