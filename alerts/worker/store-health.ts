import type { Logger } from "pino";
import type { Delivery } from "@/alerts/delivery/loop";
import { LeaseLost } from "@/lib/store/leases/lease";
import { NewerStore } from "@/lib/store/schema/migrate";

/** A lock that somebody held for a moment, or a quick restart of the database, is not worth a message. */
const TELL_AFTER_MS = 15_000;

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
  /** The job is over, so its failures no longer count. */
  end(): void;
}

/** Keeps a failing store from stopping the worker, and says so once. */
export class StoreHealth {
  /** For each job, since when each thing has failed. */
  private readonly jobs = new Map<StoreUse, Map<string, number>>();
  private told = false;

  constructor(
    private readonly log: Logger,
    private readonly delivery: Pick<Delivery, "noticeFromMemory">,
  ) {}

  failing(apartFrom?: StoreUse): boolean {
    return [...this.jobs].some(([job, failures]) => job !== apartFrom && failures.size > 0);
  }

  newJob(): StoreUse {
    const failures = new Map<string, number>();
    const job: StoreUse = {
      attempt: async (what, use) => {
        try {
          await use();
        } catch (error) {
          // That never mends, so it ends the process.
          if (error instanceof NewerStore) throw new Error(`Cannot go on with the store: ${error.message}.`);
          if (this.jobs.has(job) && !(error instanceof LeaseLost)) this.failed(failures, what, (error as Error).message);
          return false;
        }
        if (failures.delete(what)) this.mended();
        return true;
      },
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
    if (this.told || performance.now() - since < TELL_AFTER_MS) return;
    this.told = true;
    this.delivery.noticeFromMemory({
      ...NOTICE,
      summary: `Thump cannot ${what}: ${reason}. Alerts still go out, but the dashboard may be stale.`,
    });
  }

  private mended(): void {
    if (this.failing()) return;
    this.log.info("The store works again.");
    // The same way as the first word went, so that it cannot overtake it.
    if (this.told) this.delivery.noticeFromMemory({ ...NOTICE, summary: "The store works again.", over: true });
    this.told = false;
  }
}
