import type { Logger } from "pino";
import type { Delivery } from "@/alerts/delivery/delivery";
import { LeaseLost, type Leases } from "@/lib/store/leases/lease";
import { isFromNewerThump } from "@/lib/store/leases/open-leases";
import type { Replacement } from "@/lib/store/sqlite-file";

/** A lock that somebody held for a moment, or a quick restart of the database, is not worth a message. */
const NOTIFY_AFTER_MS = 15_000;

const NOTICE = {
  id: "store-failing",
  title: "Thump cannot write to its store",
  nextStep:
    "Check the free space and the permissions of THUMP_DATA_DIR, or the server that DATABASE_URL names. " +
    "Do not restart Thump first: it holds what it could not save.",
};

/** One job's use of the store. */
export interface StoreUse {
  /** Whether it worked. The store counts as failing until each `what` that failed has worked again. */
  attempt(what: string, use: () => Promise<void>): Promise<boolean>;
  failing(): boolean;
  /** The job is over, so its failures no longer count. */
  end(): void;
}

/** Keeps a failing store from stopping the worker, and says so once. */
export class StoreHealth {
  /** For each job, since when each thing has failed. */
  private readonly jobs = new Map<StoreUse, Map<string, number>>();
  private notified = false;
  /** Whether the SQLite file has been replaced since the worker started. */
  replaced = false;

  constructor(
    private readonly log: Logger,
    private readonly delivery: Delivery,
    private readonly leases: Leases,
  ) {}

  failing(apartFrom?: StoreUse): boolean {
    return [...this.jobs].some(([job, failures]) => job !== apartFrom && failures.size > 0);
  }

  noteError(error: unknown): void {
    this.leases.noteError?.(error);
  }

  /** A worker that ended while its store was failing could not end its notice. That matters where the notice was a page. */
  endEarlierNotice(): void {
    if (this.notified || !this.delivery.recipients().every(({ capabilities }) => capabilities.pages)) return;
    this.delivery.notice({ ...NOTICE, summary: "The store works again.", over: true });
  }

  noteReplaced(replacement: Replacement): void {
    const isDamaged = replacement.why === "damaged";
    this.replaced = true;
    this.delivery.event({
      id: "store-replaced",
      title: `Thump's store was ${replacement.why}`,
      summary: `Thump has started a new one with all that it could still read, and goes on watching.${isDamaged ? ` The damaged file is kept as ${replacement.keptAs}.` : ""}`,
      nextStep: isDamaged ? "Check the disk. Delete the damaged file once you no longer need it." : "Find out what deleted THUMP_DATA_DIR.",
    });
  }

  newJob(): StoreUse {
    const failures = new Map<string, number>();
    const job: StoreUse = {
      attempt: async (what, use) => {
        try {
          await use();
        } catch (error) {
          // That never mends, so it ends the process.
          if (isFromNewerThump(error)) throw new Error(`Cannot go on with the store: ${(error as Error).message}.`);
          this.noteError(error);
          if (this.jobs.has(job) && !(error instanceof LeaseLost)) this.failed(failures, what, (error as Error).message.replace(/\.$/, ""));
          return false;
        }
        if (failures.delete(what)) this.mended();
        return true;
      },
      failing: () => failures.size > 0,
      end: () => {
        const failed = failures.size > 0;
        failures.clear();
        this.jobs.delete(job);
        if (failed) this.mended();
      },
    };
    this.jobs.set(job, failures);
    return job;
  }

  private failed(failures: Map<string, number>, what: string, reason: string): void {
    if (!this.failing()) this.log.error(`Cannot ${what}: ${reason}. Alerts still go out, and it will be tried again.`);
    const since = failures.get(what) ?? performance.now();
    failures.set(what, since);
    if (this.notified || performance.now() - since < NOTIFY_AFTER_MS) return;
    this.notified = true;
    this.delivery.notice({
      ...NOTICE,
      summary: `Thump cannot ${what}: ${reason}. Alerts still go out, but the dashboard may be stale.`,
    });
  }

  private mended(): void {
    if (this.failing()) return;
    this.log.info("The store works again.");
    if (this.notified) this.delivery.notice({ ...NOTICE, summary: "The store works again.", over: true });
    this.notified = false;
  }
}
