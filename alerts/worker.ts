import type { Logger } from "pino";
import type { Environment } from "@/lib/config/variables";
import { createPoller } from "@/lib/rabbitmq/poller";
import { watchConfig } from "./config-watcher";
import { type Supervisor, startSupervisor } from "./worker/supervisor";

export interface Worker {
  reload(): void;
  /** Saves its state and lets deliveries under way finish. */
  stop(): Promise<void>;
}

/**
 * Throws an Error that is fit to print if the config is bad, or the store is newer or refuses the password.
 * It shares the work with any other workers on the store.
 * `pollerFor` is where snapshots come from: a broker, or a recording of one.
 */
export async function startWorker(env: Environment, log: Logger, version: string, pollerFor = createPoller): Promise<Worker> {
  let supervisor: Supervisor | null = null;
  let problem: string | null = null;

  const watcher = watchConfig(env, {
    onReload({ hash }) {
      log.info(`Reloaded the config (${hash}).`);
      problem = null;
      supervisor?.configChanged();
    },
    onProblem(message) {
      for (const line of message.split("\n")) log.error(`Config refused, so the last good one stays: ${line}`);
      problem = message;
      supervisor?.configChanged();
    },
  });
  supervisor = await startSupervisor({ env, log, version, pollerFor, config: watcher.current, problem: () => problem });

  return {
    reload: watcher.reload,
    async stop() {
      watcher.stop();
      await supervisor.stop();
      log.info("Stopped.");
    },
  };
}
