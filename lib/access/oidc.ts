/** OpenID Connect's authorization code flow, with PKCE. */
import * as client from "openid-client";
import type { Person } from "./rights";
import type { OidcSettings } from "./settings";

/** What the browser keeps, sealed, while it is at the provider. */
export interface Attempt {
  state: string;
  nonce: string;
  verifier: string;
}

const TIMEOUT_SECONDS = 10;

const discoveries = new WeakMap<OidcSettings, Promise<client.Configuration>>();

/** Asks the provider once, or again after a failure. */
function configurationOf(settings: OidcSettings): Promise<client.Configuration> {
  const { issuer, clientId, clientSecret } = settings;
  const authenticate: client.ClientAuth = (server, ...rest) => {
    // Basic is the specification's default, and what most providers register a client with.
    const takesBasic = server.token_endpoint_auth_methods_supported?.includes("client_secret_basic") ?? true;
    return (takesBasic ? client.ClientSecretBasic : client.ClientSecretPost)(clientSecret)(server, ...rest);
  };
  const options = { timeout: TIMEOUT_SECONDS, execute: issuer.protocol === "http:" ? [client.allowInsecureRequests] : [] };
  const discovery = discoveries.get(settings) ?? client.discovery(issuer, clientId, undefined, authenticate, options);
  discoveries.set(settings, discovery);
  discovery.catch(() => discoveries.delete(settings));
  return discovery;
}

/** Providers refuse scopes that they do not know, and some give groups only to whoever asks. */
function usualScope(configuration: client.Configuration): string {
  return `openid profile email${configuration.serverMetadata().scopes_supported?.includes("groups") ? " groups" : ""}`;
}

export async function startSignIn(settings: OidcSettings): Promise<{ url: URL; attempt: Attempt }> {
  const configuration = await configurationOf(settings);
  const attempt = { state: client.randomState(), nonce: client.randomNonce(), verifier: client.randomPKCECodeVerifier() };
  const url = client.buildAuthorizationUrl(configuration, {
    redirect_uri: settings.redirectUrl.href,
    scope: settings.scope ?? usualScope(configuration),
    state: attempt.state,
    nonce: attempt.nonce,
    code_challenge: await client.calculatePKCECodeChallenge(attempt.verifier),
    code_challenge_method: "S256",
  });
  return { url, attempt };
}

type Claims = Record<string, unknown>;

const isText = (value: unknown): value is string => typeof value === "string" && value !== "";

/** A name with dots is one claim, such as a URL, or else a path, such as Keycloak's `realm_access.roles`. */
const claimOf = (claims: Claims, name: string): unknown =>
  claims[name] ?? name.split(".").reduce<unknown>((value, key) => (value as Claims | undefined)?.[key], claims);

/** Trades the code in `search`, the query that the browser came back with, for who signed in. Throws if anything does not hold. */
export async function finishSignIn(settings: OidcSettings, attempt: Attempt, search: string): Promise<Person & { name: string }> {
  const configuration = await configurationOf(settings);
  const checks = { expectedState: attempt.state, expectedNonce: attempt.nonce, pkceCodeVerifier: attempt.verifier };
  const tokens = await client.authorizationCodeGrant(configuration, new URL(search, settings.redirectUrl), checks);
  const token = tokens.claims() as client.IDToken;
  // Some providers put only the subject in the ID token.
  const isThin = claimOf(token, settings.groupsClaim) === undefined || token.email === undefined;
  const canAsk = configuration.serverMetadata().userinfo_endpoint !== undefined;
  const claims: Claims = { ...(isThin && canAsk && (await client.fetchUserInfo(configuration, tokens.access_token, token.sub))), ...token };
  return {
    name: ([claims.name, claims.preferred_username, claims.email].find(isText) ?? token.sub).slice(0, 100),
    email: isText(claims.email) && String(claims.email_verified) === "true" ? claims.email : null,
    groups: [claimOf(claims, settings.groupsClaim)].flat().filter(isText),
  };
}

/** For the log. The library's errors carry whole responses, tokens included, so only their wording is kept. */
export function describeFailure(failure: unknown): string {
  const { message, error, cause } = failure as Error & { error?: unknown };
  return [message, error, cause instanceof Error && cause.message].filter(isText).join(": ");
}
