import { statSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import type { Config } from "@/lib/config/config";
import { loadConfig } from "@/lib/config/load";
import type { Environment } from "@/lib/config/variables";
import { DEFAULT_FILES, configSource } from "./config";

interface Listeners {
  /** A config that differs from the running one, or a good one after a bad one. */
  onReload(config: Config): void;
  /** The files are bad, and the last good config stays. Called once for each new message, which is fit to show. */
  onProblem(message: string): void;
}

export interface ConfigWatcher {
  /** The last good config. */
  current(): Config;
  /** Loads now, as SIGHUP asks. */
  reload(): void;
  stop(): void;
}

function stamp(path: string): string {
  try {
    const { dev, ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [dev, ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return "absent";
  }
}

/**
 * Loads the config, throwing if it is bad, and loads it again whenever a file that it rests on changes, secrets included.
 * It polls, since change events are lost when git replaces a file or Kubernetes swaps a symlink above it.
 */
export function watchConfig(env: Environment, { onReload, onProblem }: Listeners, everyMs = 1000): ConfigWatcher {
  let stamps = new Map<string, string>();
  let file: string | null = null;

  function load(mustBeFilled?: string[]): Config {
    // Once there is a file, its absence is a problem; it must not pass for "no config".
    const source = configSource(env, file);
    stamps = new Map(source.file ? [] : DEFAULT_FILES.map((name) => [name, stamp(name)]));
    const loaded = loadConfig({ ...source, mustBeFilled, onRead: (path) => void (stamps.has(path) || stamps.set(path, stamp(path))) });
    file = source.file;
    return loaded;
  }

  let config = load();
  let problem: string | null = null;

  function reload(): void {
    let loaded: Config;
    try {
      loaded = load(config.filledFiles);
    } catch (error) {
      const { message } = error as Error;
      if (message !== problem) onProblem((problem = message));
      return;
    }
    if (problem === null && isDeepStrictEqual(loaded, config)) return;
    [config, problem] = [loaded, null];
    onReload(config);
  }

  let lastSeen = "";
  const timer = setInterval(() => {
    const seen = [...stamps.keys()].map(stamp).join("\n");
    // A checkout or an editor may be halfway through, so the files must first hold still.
    if (seen === lastSeen && seen !== [...stamps.values()].join("\n")) reload();
    lastSeen = seen;
  }, everyMs).unref();

  return { current: () => config, reload, stop: () => clearInterval(timer) };
}
