/**
 * How to mend what Thump reports. Hosted brokers have no rabbitmqctl, so each fix says where it is done without one.
 * A command comes last, after "run: ". It is safe to paste into a shell, and takes away nothing that the user has.
 */
import { list } from "@/lib/text/quantities";

const MOST_COMMANDS = 10;

/** Whom Thump signs in as. The tags and permissions of an OAuth 2 client are scopes in its token. */
export interface Account {
  username?: string;
  usesOAuth?: boolean;
}

const quoted = (word: string) => (/^[\w/@.][\w/@.-]*$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`).replace(/\p{Cc}/gu, "?")}'`);

const onUserPage = (username: string): string => `in the management UI, under Admin → Users → ${JSON.stringify(username)}`;

const grantScope = (scope: string): string =>
  `At the issuer, give the client the scope ${scope}, with the broker's own scope prefix if that is not "rabbitmq.".`;

/** set_user_tags replaces all of a user's tags, so the command is given only where `tags` are known. */
export function grantMonitoring({ username = "", usesOAuth }: Account, tags?: string[]): string {
  if (usesOAuth) return grantScope("rabbitmq.tag:monitoring");
  const inUi = `Add the tag monitoring ${onUserPage(username)} → Update this user.`;
  if (!tags) return `${inUi} Or use rabbitmqctl set_user_tags, and repeat the tags that rabbitmqctl list_users shows.`;
  return `${inUi} Or run: rabbitmqctl set_user_tags ${[username, ...tags, "monitoring"].map(quoted).join(" ")}`;
}

/**
 * Patterns that match no name show a vhost's queues without giving access to any. set_permissions replaces what a user has on a vhost,
 * so `vhosts` must be ones on which they are known to have nothing.
 */
export function grantVhosts({ username = "", usesOAuth }: Account, vhosts: string[]): string {
  if (usesOAuth) return grantScope("rabbitmq.read:*/no-such-queue (it shows every vhost, and opens no queue)");
  const where = vhosts.length > 0 ? list(vhosts) : "each vhost that has none";
  const inUi = `Set a permission on ${where} ${onUserPage(username)}, with ^$ for all three patterns.`;
  const commands = vhosts
    .slice(0, MOST_COMMANDS)
    .map((vhost) => `rabbitmqctl set_permissions -p ${quoted(vhost)} ${quoted(username)} '^$' '^$' '^$'`);
  return commands.length > 0 ? `${inUi} Or run: ${commands.join(" && ")}` : `${inUi} Or use rabbitmqctl set_permissions.`;
}

export const ADD_USER =
  "Add a user for Thump with the tag monitoring in the management UI, under Admin → Users. " +
  "Or run: rabbitmqctl add_user thump && rabbitmqctl set_user_tags thump monitoring";

/** The management UI can neither enable plugins nor change rabbitmq.conf. */
export const enablePlugin = (plugin: string): string =>
  `Enable the plugin ${plugin} in your provider's console, or on each node run: rabbitmq-plugins enable ${plugin}`;

export const IN_BROKER_CONFIG = "rabbitmq.conf, or your provider's broker configuration";

export const ADD_PLUGIN = `List each node's Prometheus address, as http://host:15692, in RABBITMQ_METRICS_URL. ${enablePlugin("rabbitmq_prometheus")}`;

export const RESET_STATISTICS =
  "Check that no proxy caches /api/. If none does, reset the statistics in the management UI, with Reset stats on the Overview's list of nodes. " +
  "Or run: rabbitmqctl eval 'rabbit_mgmt_storage:reset_all().'";
