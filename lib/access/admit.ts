import { cameThroughProxy } from "./peer";
import type { Identity, Rights } from "./rights";
import { SESSION_COOKIE, openSession, sameSecret } from "./session";
import { type Access, isLoopback, needsSignIn } from "./settings";

export interface Visit {
  method: string;
  headers: Headers;
  cookies: { get(name: string): { value: string } | undefined };
}

export interface Caller {
  via: "open" | "password" | "proxy" | "token" | "oidc";
  /** Vouched for by the proxy or the provider, a token's own, or as typed at sign-in. */
  name: string | null;
}

export interface User extends Caller, Rights {}

export interface Admitted {
  user: Caller;
  /** Whoever is given this must check that it has not been signed out. */
  sessionId?: string;
  /** What the config gives rights by. Without it the caller may do everything. */
  identity?: Identity;
}

/** `renewable`: the session came from the OpenID provider and has run out, so the provider may renew it without a question. */
export type Admission = Admitted | { status: 401 | 403; reason: string; renewable?: true };

/** A foreign name that resolves to this machine would let another site's script in (DNS rebinding). */
function knowsHost({ publicUrl }: Access, headers: Headers): boolean {
  const hostname = URL.parse(`http://${headers.get("host") ?? ""}`)?.hostname;
  return hostname !== undefined && (isLoopback(hostname) || hostname === publicUrl?.hostname);
}

export const NOT_SIGNED_IN = { status: 401, reason: "Sign in, or send one of THUMP_API_TOKENS as a bearer token." } as const;
const FOREIGN_HOST = {
  status: 403,
  reason: "Thump does not know this host name. Set THUMP_PUBLIC_URL to the address that you use.",
} as const;
export const FOREIGN_ORIGIN = {
  status: 403,
  reason: "This request came from another site. Behind a proxy, set THUMP_PUBLIC_URL.",
} as const;

/** Browsers send Origin with every write; scripts send none. */
export function isForeignWrite({ publicUrl }: Access, { method, headers }: Visit): boolean {
  const origin = headers.get("origin");
  if (method === "GET" || method === "HEAD" || origin === null) return false;
  return origin !== publicUrl?.origin && URL.parse(origin)?.host !== headers.get("host");
}

export async function admit(access: Access, visit: Visit): Promise<Admission> {
  const { headers, cookies } = visit;
  if (isForeignWrite(access, visit)) return FOREIGN_ORIGIN;
  if (!needsSignIn(access)) return knowsHost(access, headers) ? { user: { via: "open", name: null } } : FOREIGN_HOST;

  const token = /^bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
  if (token && access.tokens.some((known) => sameSecret(token, known))) return { user: { via: "token", name: null } };
  const named = token && access.namedTokens.find((known) => sameSecret(token, known.token));
  if (named) return { user: { via: "token", name: named.name }, identity: { token: named.name } };

  const vouched = access.userHeader && cameThroughProxy(access, headers) && headers.get(access.userHeader);
  if (vouched) return knowsHost(access, headers) ? { user: { via: "proxy", name: vouched } } : FOREIGN_HOST;

  const seal = cookies.get(SESSION_COOKIE)?.value;
  const provided = access.oidc && seal && (await openSession(access.oidc.clientSecret, seal));
  if (provided && provided.person) {
    const { until, ...identity } = provided.person;
    if (Date.now() >= until) return { ...NOT_SIGNED_IN, renewable: true };
    return { user: { via: "oidc", name: provided.name }, sessionId: provided.id, identity };
  }

  const session = access.password && seal && (await openSession(access.password, seal));
  if (session) return { user: { via: "password", name: session.name || null }, sessionId: session.id };

  return NOT_SIGNED_IN;
}
