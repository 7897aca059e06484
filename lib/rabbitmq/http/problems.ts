/** Turns what went wrong with a request into one line and its fix. Nothing of a reply's body is repeated. */
import type { TokenError } from "@/lib/oauth/tokens";
import { count, size } from "@/lib/text/quantities";
import type { Address, Service } from "./address";
import { type Account, ADD_PLUGIN, ADD_USER, grantMonitoring } from "@/lib/rabbitmq/fixes";
import { MAX_QUEUES, MAX_REPLY_BYTES } from "./limits";
import type { Problem } from "@/lib/rabbitmq/snapshot";

export interface Target extends Address, Account {
  service: Service;
  /** Nobody named this address. */
  isDefault?: boolean;
  /** The proxy's address, if requests go through one. */
  via?: string;
}

export interface Reply {
  status: number;
  body: Buffer;
  location?: string;
}

export interface NetworkError {
  code?: string;
  message?: string;
  cause?: { code?: string; rawPacket?: Buffer };
}

const SEE_LESS = "Delete unused queues, or watch the vhosts as several clusters, each with a user that has only the management tag.";

const problem = (kind: Problem["kind"], message: string, fix: string): Problem => ({ kind, message, fix });
const shown = ({ base, via }: Target) => (via ? `${base} (through the proxy ${via})` : base);
const endpoint = (target: Target, path: string) => shown({ ...target, base: target.base + path.replace(/\?.*/, "") });

function checkAddress({ service }: Target): string {
  return service === "metrics"
    ? "Check that this is the Prometheus plugin's address, usually port 15692 (rabbitmq-plugins enable rabbitmq_prometheus)."
    : "Check that this is the management UI's address, usually port 15672 (rabbitmq-plugins enable rabbitmq_management).";
}

export function noAnswer(target: Target, waitedMs: number): Problem {
  const fix = "The broker may be overloaded, a node may be hung, or a firewall may be dropping the traffic.";
  return problem("timeout", `${shown(target)} gave no answer in ${count(waitedMs / 1000)} s.`, fix);
}

export function networkProblem(target: Target, path: string, error: NetworkError): Problem {
  const code = error.cause?.code ?? error.code ?? "unknown error";
  const where = shown(target);
  if (error.message?.startsWith("maxContentLength")) {
    const message = `${endpoint(target, path)} sent more than ${size(MAX_REPLY_BYTES)}, the most that Thump reads in one reply.`;
    return problem("too-large", message, SEE_LESS);
  }
  const packet = error.cause?.rawPacket?.toString("latin1", 0, 4) ?? "";
  if (packet === "AMQP") return problem("not-the-api", `${where} answered in AMQP: that is the clients' port.`, checkAddress(target));
  if (packet.startsWith("\x15\x03")) return problem("tls", `${where} answered in TLS.`, "Start the URL with https://.");
  if (code.startsWith("HPE_")) return problem("not-the-api", `${where} answered, but not in HTTP.`, checkAddress(target));
  if (code === "ECONNREFUSED")
    return problem("unreachable", `${where} refused the connection.`, `Is RabbitMQ running? ${checkAddress(target)}`);
  if (code === "ENOTFOUND" || code === "EAI_AGAIN") {
    return problem("unreachable", `The host name of ${where} was not found.`, "Check its spelling, and this machine's DNS.");
  }
  if (code === "ECONNRESET" || code === "EPIPE" || code === "ERR_BAD_RESPONSE") {
    const fix = "The node may be stopping or hung. If this port uses TLS, check for https:// and a client certificate.";
    return problem("unreachable", `${where} closed the connection without a full answer.`, fix);
  }
  return (
    tlsProblem(where, code, error.message ?? "") ?? problem("unreachable", `${where} cannot be reached (${code}).`, checkAddress(target))
  );
}

function tlsProblem(where: string, code: string, detail: string): Problem | null {
  const tls = (what: string, fix: string) => problem("tls", `${where} ${what}.`, fix);
  if (/wrong version number|packet length too long/.test(detail)) return tls("does not speak TLS", "Start the URL with http://.");
  if (/alert (certificate|bad certificate|unknown ca|handshake failure)/.test(detail)) {
    return tls(
      "refused Thump's side of the TLS handshake",
      "Give a client certificate that the broker trusts, as tls.cert_file and tls.key_file.",
    );
  }
  if (code === "ERR_TLS_CERT_ALTNAME_INVALID") {
    return tls("has a certificate for another name", "Use the name on the certificate, in the URL or as tls.server_name.");
  }
  if (code === "CERT_HAS_EXPIRED") return tls("has an expired certificate", "Renew it.");
  if (/SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY)/.test(code)) {
    return tls("has a certificate from an authority that Thump does not trust", "Give that authority's certificate as tls.ca_file.");
  }
  if (!/CERT|SSL|TLS|EPROTO/.test(code)) return null;
  return tls(`cannot be reached over TLS (${code})`, "Check that the files under tls are PEM, and the key unencrypted.");
}

export function replyProblem(target: Target, path: string, { status, body: bytes, location }: Reply): Problem {
  const [where, body] = [endpoint(target, path), bytes.toString()];
  const isPage = /^\s*</.test(body);
  const pastSignIn = "A sign-in proxy may be in the way: use the broker's own address, or let /api/ through.";
  if (status === 407)
    return problem("denied", `The proxy ${target.via} asks for a sign-in (407).`, "Put its user and password in the proxy URL.");
  if (status === 401 || status === 403)
    return isPage ? problem("denied", `${where} answered ${status} with a web page.`, pastSignIn) : refusal(target, where, body);
  if (status >= 300 && status < 400) {
    const destination = URL.canParse(location ?? "", target.base) ? new URL(location ?? "", target.base).origin : "elsewhere";
    return problem(
      "not-the-api",
      `${where} redirects (${status}) to ${destination}.`,
      `If the broker is there, use that address. ${pastSignIn}`,
    );
  }
  if (status === 400 && /Stats in management UI are disabled/.test(body)) return STATISTICS_OFF;
  if (status >= 502 && status <= 504) {
    const message = `${where} answered ${status}: a gateway got no answer from the broker.`;
    return problem(status === 504 ? "timeout" : "unreachable", message, "Check the broker, and the gateway in front of it.");
  }
  if (status >= 500 || status === 429)
    return problem("broker-error", `${where} answered ${status}.`, "The log of the broker or its gateway says why.");
  if (status >= 400)
    return problem("not-the-api", `${where} answered ${status}.`, `${checkAddress(target)} Include its path prefix, if any.`);
  if (isPage) return problem("not-the-api", `${where} answered with an HTML page instead of data.`, pastSignIn);
  return problem("not-the-api", `${where} answered with something other than RabbitMQ's data.`, checkAddress(target));
}

function refusal(target: Target, where: string, body: string): Problem {
  const { base, service, username = "", usesOAuth } = target;
  const user = `the user ${JSON.stringify(username)}`;
  if (service === "metrics") return problem("denied", `${base} refused the sign-in.`, "Put a user and password in the metrics URL.");
  if (/Not (management|monitor) user/.test(body)) {
    return problem("denied", `${where} is closed to ${user}, who lacks the monitoring tag.`, grantMonitoring(target));
  }
  if (/only log in via localhost/.test(body)) {
    return problem("denied", `${base} lets ${user} sign in only from the broker's own machine.`, ADD_USER);
  }
  if (usesOAuth) {
    const fix = "The broker's log says why. It must trust the issuer's key, and the token's audience must be its resource_server_id.";
    return problem("denied", `${base} refused the OAuth 2 token of the client ${JSON.stringify(username)}.`, fix);
  }
  if (/basic auth disabled/i.test(body)) {
    const fix = "In thump.yaml, give the cluster an oauth section with token_url, client_id and client_secret.";
    return problem("denied", `${base} takes no passwords, only OAuth 2 tokens.`, fix);
  }
  return problem("denied", `${base} refused the password of ${user}.`, "Check the user name and password. In a URL, write % as %25.");
}

export function tokenProblem({ base }: Target, { message, isRefusal }: TokenError): Problem {
  const fix = isRefusal
    ? "Check token_url, client_id, client_secret and scope under the cluster's oauth."
    : "Check the issuer, and token_url under the cluster's oauth. NODE_EXTRA_CA_CERTS adds a private certificate authority.";
  return problem(isRefusal ? "denied" : "unreachable", `Thump has no token for ${base}: ${message}.`, fix);
}

export function atDefaultUrl({ kind, message, fix }: Problem): Problem {
  return problem(
    kind,
    `RABBITMQ_URL is not set, so Thump tried this machine: ${message}`,
    `Set RABBITMQ_URL to your broker's management address, as in http://user:password@rabbit:15672. If the broker is this one: ${fix}`,
  );
}

export const STATISTICS_OFF = problem("statistics-off", "The broker's management statistics are turned off.", ADD_PLUGIN);

export function tooManyQueues(queueCount: number): Problem {
  return problem("too-large", `The broker has ${count(queueCount)} queues, and Thump reads at most ${count(MAX_QUEUES)}.`, SEE_LESS);
}
