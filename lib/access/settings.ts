import { BlockList, isIP } from "node:net";
import { readQuantity } from "@/lib/config/quantity";
import { tokenName } from "./rights";

type Env = Record<string, string | undefined>;

export interface OidcSettings {
  issuer: URL;
  clientId: string;
  clientSecret: string;
  redirectUrl: URL;
  /** Null for the usual ones. */
  scope: string | null;
  groupsClaim: string;
  /** How long the provider's word on someone's groups is believed. */
  sessionSeconds: number;
}

/** Who may use the dashboard and the API. It holds secrets. */
export interface Access {
  password: string | null;
  tokens: string[];
  /** Their roles are in the config. */
  namedTokens: { name: string; variable: string; token: string }[];
  oidc: OidcSettings | null;
  /** The header in which a single sign-on proxy names the user. */
  userHeader: string | null;
  trustedProxies: BlockList;
  publicUrl: URL | null;
}

/** Tokens have no limit on attempts, so they must be too long to guess. */
const SHORTEST_TOKEN = 20;

const items = (text = ""): string[] => text.split(/[\s,]+/).filter(Boolean);
const family = (address: string): "ipv4" | "ipv6" => (isIP(address) === 6 ? "ipv6" : "ipv4");

function readProxies(text: string | undefined): BlockList {
  const proxies = new BlockList();
  for (const item of items(text)) {
    const [address = "", bits] = item.split("/");
    try {
      if (bits === undefined) proxies.addAddress(address, family(address));
      else proxies.addSubnet(address, /^\d+$/.test(bits) ? Number(bits) : NaN, family(address));
    } catch {
      throw new Error(`THUMP_TRUSTED_PROXIES: "${item}" is not an IP address or a range such as 10.0.0.0/8.`);
    }
  }
  return proxies;
}

export const OIDC_PATH = "/api/v1/session/oidc";

/** At the public address, since the cookie that is set there must come back with the provider's answer. */
export const oidcStart = ({ redirectUrl }: OidcSettings, next: string): URL =>
  new URL(`${OIDC_PATH}?${new URLSearchParams({ next })}`, redirectUrl);

function readOidc(env: Env): OidcSettings | null {
  if (!env.THUMP_OIDC_ISSUER?.trim()) return null;
  const needed = (variable: string): string => {
    const value = env[variable]?.trim();
    if (!value) throw new Error(`THUMP_OIDC_ISSUER needs ${variable}.`);
    return value;
  };
  // Given the document's own address, the library would not check the issuer in it.
  const issuer = URL.parse(needed("THUMP_OIDC_ISSUER").replace(/\/\.well-known\/openid-configuration$/, ""));
  if (!issuer || !(issuer.protocol === "https:" || (issuer.protocol === "http:" && isLoopback(issuer.hostname))))
    throw new Error("THUMP_OIDC_ISSUER must be an https:// address, such as https://login.example.com/realms/staff.");
  const redirectUrl = URL.parse(`${OIDC_PATH}/callback`, needed("THUMP_PUBLIC_URL"));
  if (!redirectUrl) throw new Error("THUMP_PUBLIC_URL must be a URL that starts with http:// or https://.");
  const sessionSeconds = readQuantity("duration", env.THUMP_OIDC_SESSION?.trim() || "1h");
  if (typeof sessionSeconds !== "number" || sessionSeconds < 5)
    throw new Error("THUMP_OIDC_SESSION must be a duration of 5s or more, such as 8h.");
  const scopes = items(env.THUMP_OIDC_SCOPES);
  return {
    issuer,
    clientId: needed("THUMP_OIDC_CLIENT_ID"),
    clientSecret: needed("THUMP_OIDC_CLIENT_SECRET"),
    redirectUrl,
    scope: scopes.length > 0 ? [...new Set(["openid", ...scopes])].join(" ") : null,
    groupsClaim: env.THUMP_OIDC_GROUPS_CLAIM?.trim() || "groups",
    sessionSeconds,
  };
}

function readNamedTokens(env: Env): Access["namedTokens"] {
  return Object.entries(env).flatMap(([variable, value]) => {
    const [name, token] = [/^THUMP_API_TOKEN_(.+)/.exec(variable)?.[1], value?.trim()];
    return name && token ? [{ name: tokenName(name), variable, token }] : [];
  });
}

/** Throws a printable error where the settings would let the wrong people in. */
export function readAccess(env: Env): Access {
  const access = {
    password: env.THUMP_PASSWORD?.trim() || null,
    tokens: items(env.THUMP_API_TOKENS),
    namedTokens: readNamedTokens(env),
    oidc: readOidc(env),
    userHeader: env.THUMP_USER_HEADER?.trim() || null,
    trustedProxies: readProxies(env.THUMP_TRUSTED_PROXIES),
    publicUrl: URL.parse(env.THUMP_PUBLIC_URL ?? ""),
  };
  const tokens = [...access.tokens.map((token) => ({ variable: "THUMP_API_TOKENS", token })), ...access.namedTokens];
  for (const { variable, token } of tokens) {
    if (token.length < SHORTEST_TOKEN)
      throw new Error(`${variable}: a token needs at least ${SHORTEST_TOKEN} characters. Make one with: openssl rand -hex 24`);
    const twin = tokens.find((other) => other.token === token && other.variable !== variable);
    if (twin) throw new Error(`${variable} and ${twin.variable} hold the same token, so its role would be unclear.`);
  }
  if (access.userHeader && !/^[\w-]+$/.test(access.userHeader)) {
    throw new Error("THUMP_USER_HEADER must be the name of a header, such as X-Forwarded-User.");
  }
  if (access.userHeader && access.trustedProxies.rules.length === 0) {
    throw new Error("THUMP_USER_HEADER needs THUMP_TRUSTED_PROXIES, the proxy's address, or anyone could send that header.");
  }
  return access;
}

export const needsSignIn = ({ password, tokens, namedTokens, userHeader, oidc }: Access): boolean =>
  Boolean(password ?? tokens[0] ?? namedTokens[0] ?? userHeader ?? oidc);

export const isTrustedProxy = ({ trustedProxies }: Access, address: string): boolean => trustedProxies.check(address, family(address));

const loopback = readProxies("127.0.0.0/8 ::1");

export function isLoopback(host: string): boolean {
  const address = host.replace(/^\[(.*)]$/, "$1").toLowerCase();
  return address === "localhost" || loopback.check(address, family(address));
}

/** Throws a printable error unless it is safe to listen on `host`. */
export function checkListening(env: Env, host: string): void {
  if (needsSignIn(readAccess(env)) || isLoopback(host)) return;
  throw new Error(`Listening on ${host} would open Thump to the network with no sign-in. Set THUMP_PASSWORD, or leave THUMP_HOST unset.`);
}
