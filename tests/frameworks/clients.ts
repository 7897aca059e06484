/** Starts the programs in clients/ as processes of their own, none of which outlives the drill. */
import { randomBytes } from "node:crypto";
import { fileURLToPath } from "node:url";
import { type Tethered, tether } from "@/tests/support/broker-process";

/** Debian's packages are installed for Debian's Python, whichever one is first on PATH. */
const PYTHON = "/usr/bin/python3";
const FOLDER = fileURLToPath(new URL("clients", import.meta.url));

const python = (file: string) => [PYTHON, `${FOLDER}/${file}`];
const node = (file: string) => [process.execPath, `${FOLDER}/${file}`];

const COMMANDS = {
  "celery worker": [PYTHON, "-m", "celery", "--quiet", "--app", "celery_app", "worker"],
  "celery sender": python("celery_app.py"),
  "pika publisher": python("pika_publisher.py"),
  "pika worker": python("pika_worker.py"),
  "aio-pika worker": python("aio_worker.py"),
  "rascal worker": node("rascal-worker.js"),
  "nest service": node("nest-service.js"),
  "nest caller": node("nest-caller.js"),
};

export type ClientKind = keyof typeof COMMANDS;

export interface Client extends Tethered {
  /** Sends SIGTERM to the main process alone, as Kubernetes does, and waits until it has exited. */
  terminate(): Promise<unknown>;
}

/** Prints the id of the process that the command then becomes. */
const PRINT_PID = ["sh", "-c", 'echo "pid=$$"; exec "$@"', "sh"];

export function startClient(kind: ClientKind, settings: object, words: string[] = []): Client {
  const env = { ...process.env, CLIENT_SETTINGS: JSON.stringify(settings), PYTHONPATH: FOLDER, PYTHONDONTWRITEBYTECODE: "1" };
  const running = tether([...PRINT_PID, ...COMMANDS[kind], ...words], env);
  return {
    ...running,
    terminate() {
      process.kill(Number(/pid=(\d+)/.exec(running.output())![1]), "SIGTERM");
      return running.ended;
    },
  };
}

const POD_LETTERS = "bcdfghjklmnpqrstvwxz2456789";
const letters = (count: number) => Array.from(randomBytes(count), (byte) => POD_LETTERS[byte % POD_LETTERS.length]).join("");

/** Names the pods of one release of a Kubernetes deployment. */
export function podNamer(deployment: string): () => string {
  const release = letters(10);
  return () => `${deployment}-${release}-${letters(5)}`;
}
