/** Finds the outside programs that tests, the drill and the demo run, and installs them where that is allowed. */
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";

/** A library for Debian's own Python. */
const pythonLibrary = (name: string) => ({
  title: name,
  variable: `PYTHON_${name.replace("-", "_").toUpperCase()}`,
  paths: [`/usr/lib/python3/dist-packages/${name.replace("-", "_")}`],
  commands: [],
  apt: `python3-${name}`,
  onMac: `/usr/bin/python3 -m pip install ${name}`,
});

const PROGRAMS = {
  celery: pythonLibrary("celery"),
  pika: pythonLibrary("pika"),
  "aio-pika": pythonLibrary("aio-pika"),
  rabbitmq: {
    title: "RabbitMQ",
    variable: "RABBITMQ_SERVER",
    // Debian's /usr/sbin/rabbitmq-server is a wrapper that switches to the system broker's user and folders.
    paths: ["/usr/lib/rabbitmq/bin/rabbitmq-server", "/opt/homebrew/sbin/rabbitmq-server", "/usr/local/sbin/rabbitmq-server"],
    commands: ["rabbitmq-server"],
    apt: "rabbitmq-server",
    onMac: "brew install rabbitmq",
  },
  epmd: {
    title: "Erlang's epmd",
    variable: "EPMD",
    paths: [],
    commands: ["epmd"],
    apt: "erlang-base",
    onMac: "brew install erlang",
  },
  chromium: {
    title: "Chromium",
    variable: "CHROMIUM",
    paths: ["/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/Applications/Chromium.app/Contents/MacOS/Chromium"],
    commands: ["chromium", "chromium-browser", "google-chrome"],
    apt: "chromium",
    onMac: "brew install --cask google-chrome",
  },
  prometheus: {
    title: "Prometheus",
    variable: "PROMETHEUS",
    paths: [],
    commands: ["prometheus"],
    apt: "prometheus",
    onMac: "brew install prometheus",
  },
  postgres: {
    title: "PostgreSQL",
    variable: "POSTGRES",
    // Debian keeps each version's server programs off the PATH.
    paths: [19, 18, 17, 16, 15, 14, 13].map((version) => `/usr/lib/postgresql/${version}/bin/postgres`),
    commands: ["postgres"],
    apt: "postgresql",
    onMac: "brew install postgresql",
  },
  alertmanager: {
    title: "Alertmanager",
    variable: "ALERTMANAGER",
    paths: [],
    commands: ["prometheus-alertmanager", "alertmanager"],
    apt: "prometheus-alertmanager",
    onMac: "sudo port install alertmanager",
  },
};

export type Program = keyof typeof PROGRAMS;

/** What Debian's install scripts call to start and enable a service. */
const SERVICE_TOOLS = ["invoke-rc.d", "update-rc.d", "deb-systemd-invoke", "deb-systemd-helper", "systemctl"];

export function onPath(command: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, command))
    .find((path) => existsSync(path));
}

function locate(program: Program): string | undefined {
  const { variable, paths, commands } = PROGRAMS[program];
  const chosen = process.env[variable];
  if (!chosen) return paths.find((path) => existsSync(path)) ?? commands.map(onPath).find(Boolean);
  if (!existsSync(chosen)) throw new Error(`${variable} is ${chosen}, which does not exist.`);
  return chosen;
}

function install(program: Program) {
  const { title, apt } = PROGRAMS[program];
  console.error(`Installing ${title}…`);
  const idleTools = mkdtempSync(join(tmpdir(), "thump-install-"));
  for (const tool of SERVICE_TOOLS) symlinkSync("/bin/true", join(idleTools, tool));
  const script = `apt-get update -qq; apt-get install -y -qq --no-install-recommends -o DPkg::Lock::Timeout=600 -o "DPkg::Path=$0" "$1"`;
  // Test files run in parallel, and apt fails rather than waits when its lists are locked.
  spawnSync("flock", ["/run/lock", "sh", "-c", script, `${idleTools}:/usr/sbin:/usr/bin:/sbin:/bin`, apt], {
    stdio: ["ignore", "ignore", 2],
    env: { ...process.env, DEBIAN_FRONTEND: "noninteractive", NEEDRESTART_SUSPEND: "1" },
  });
  rmSync(idleTools, { recursive: true });
}

function locateOrInstall(program: Program): string | undefined {
  if (!locate(program) && process.getuid?.() === 0 && existsSync("/etc/debian_version")) install(program);
  return locate(program);
}

function howToInstall(program: Program): string {
  const { title, variable, apt, onMac } = PROGRAMS[program];
  const line = process.platform === "darwin" ? onMac : `sudo apt-get install -y ${apt}`;
  return `${title} is missing. Set ${variable} to its path, or run: ${line}`;
}

/** The program's path. Throws the line that installs it when it is missing. */
export function requireProgram(program: Program): string {
  const path = locateOrInstall(program);
  if (!path) throw new Error(howToInstall(program));
  return path;
}

/** For `test.skipIf(lacks("alertmanager"))`. Says what is skipped; with CI set it throws instead. */
export function lacks(program: Program, tests = "the tests that need it"): boolean {
  if (locateOrInstall(program)) return false;
  if (process.env.CI) throw new Error(howToInstall(program));
  console.error(`${howToInstall(program)}\nSkipping ${tests}.`);
  return true;
}
