/** Reads URLs as people paste them. */
import { Fault } from "./fault";

export interface Address {
  /** Scheme, host, port and path prefix: fit to show. */
  base: string;
  username?: string;
  password?: string;
}

const SERVICES = {
  management: { title: "management", port: 15672, tlsPort: 15671 },
  metrics: { title: "Prometheus plugin's", port: 15692, tlsPort: 15691 },
  proxy: { title: "proxy", port: 3128, tlsPort: 443 },
};

export type Service = keyof typeof SERVICES;

// A page path is removed before looking for credentials, since a node or queue name in it may hold an "@".
const PAGES = "overview|queues|nodes|exchanges|connections|channels|consumers|bindings|vhosts|users|policies|whoami|health|login";
const PAGE_OF_UI_OR_API = new RegExp(`(#/|/api/)(${PAGES})([/?].*)?$`, "s");
const MISTYPED_SCHEME = /^\/|^https?[:/]/i;
const END_OF_PATH = /(\/api|\/metrics(\/detailed|\/per-object)?)?(\/index\.html)?\/*$/;

/** Throws a `Fault` that never repeats what was typed, which may hold a password. */
export function parseAddress(typed: string, service: Service): Address {
  const { title, port, tlsPort } = SERVICES[service];
  const refuse = (message: string, fix: string) => new Fault({ kind: "not-the-api", message, fix });
  const unquoted = typed.trim().replace(/^["'<](.*)["'>]$/s, "$1");
  const [, scheme, rest = ""] = /^(?:([a-z][a-z\d+.-]*):\/\/)?(.*)$/is.exec(unquoted) ?? [];
  const [, credentials, location = ""] = /^(?:(.*)@)?(.*)$/s.exec(rest.replace(PAGE_OF_UI_OR_API, "")) ?? [];

  const typedPort = /^[^/?#]*:(\d+)(?:[/?#]|$)/.exec(location)?.[1];
  const protocol = scheme?.toLowerCase() ?? ([tlsPort, 443].includes(Number(typedPort)) ? "https" : "http");
  const secure = protocol.endsWith("s");
  const candidate = `${secure ? "https" : "http"}://${location}`;
  if (!URL.canParse(candidate) || MISTYPED_SCHEME.test(location) || (!scheme && MISTYPED_SCHEME.test(rest))) {
    throw refuse(`The ${title} URL is not a valid address.`, `Write it as http://user:password@host:${port}.`);
  }
  const url = new URL(candidate);
  if (protocol !== "http" && protocol !== "https") {
    throw refuse(
      `The ${title} URL starts with ${protocol}://, but Thump reads over HTTP.`,
      `Use ${url.protocol}//user:password@${url.hostname}:${secure ? tlsPort : port} instead.`,
    );
  }
  if (!scheme && !typedPort) url.port = String(port);
  return { base: url.origin + url.pathname.replace(END_OF_PATH, ""), ...splitCredentials(credentials) };
}

function splitCredentials(credentials: string | undefined): Omit<Address, "base"> {
  if (!credentials) return {};
  const [username = "", ...password] = credentials.split(":");
  return { username: decoded(username), password: password.length > 0 ? decoded(password.join(":")) : undefined };
}

/** Text that is not valid percent-encoding, such as "100%", was never encoded. */
function decoded(text: string): string {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}
