import { setTimeout as sleep } from "node:timers/promises";

/** How long a tick or a message waits for a store that seems well. */
const GRACE_MS = 500;

/** Some use of the store that runs one at a time, and that nothing need wait for. */
export class BackgroundTask {
  /** Whether the last run succeeded. */
  succeeded = false;
  private failed = false;
  private running: Promise<void> | null = null;
  private runningSince = 0;
  private askedAgain = false;

  /** `run` says whether it succeeded, and never rejects for a fault of the store. */
  constructor(private readonly run: () => Promise<boolean>) {}

  get failing(): boolean {
    return this.failed || (this.running !== null && performance.now() - this.runningSince > GRACE_MS);
  }

  /** Resolves once a run that began after this call has ended. */
  request(): Promise<void> {
    this.askedAgain = true;
    return (this.running ??= this.loop());
  }

  /** The same, but it waits only for a moment, and not at all while the store is failing or slow. */
  async requestBriefly(): Promise<void> {
    const { failing } = this;
    const done = this.request();
    if (!failing) await Promise.race([done, sleep(GRACE_MS, undefined, { ref: false })]);
  }

  private async loop(): Promise<void> {
    do {
      this.askedAgain = false;
      this.runningSince = performance.now();
      this.succeeded = await this.run();
      this.failed = !this.succeeded;
    } while (this.askedAgain && this.succeeded);
    this.running = null;
  }
}
