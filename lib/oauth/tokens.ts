/** Gets OAuth 2 access tokens from an issuer, and renews them before they expire. */
import axios, { type AxiosProxyConfig, isAxiosError } from "axios";

/** It holds secrets, so it goes to no log, page or store. */
export interface OAuthClient {
  tokenUrl: string;
  clientId: string;
  clientSecret: string;
  scope?: string;
  audience?: string;
  /** Without one, the grant is client credentials. */
  refreshToken?: string;
}

export interface Tokens {
  /** Rejects only with a `TokenError`. */
  get(): Promise<string>;
  /** Call when a server has refused this token, so that the next `get` fetches another. */
  discard(token: string): void;
}

/** Its text is free of secrets. */
export class TokenError extends Error {
  constructor(
    message: string,
    /** The issuer refused the request itself, so only a change of settings will help. */
    readonly isRefusal: boolean,
  ) {
    super(message);
  }
}

const TIMEOUT_MS = 8000;
const MAX_REPLY_BYTES = 1_000_000;
/** `expires_in` is optional. */
const ASSUMED_LIFE_SECONDS = 300;
/** A token is renewed at half its life, which leaves the other half to outlast an outage of the issuer. */
const RENEW_AT = 0.5;
/** The wait before another try, as a share of the token's life. */
const RETRY_AFTER = 0.02;
/** A token is not sent in the last part of its life, when it could expire on the way or by the server's clock. */
const USABLE_FOR = 0.9;

/** The error codes of RFC 6749, and Microsoft Entra's. Nothing else of a reply is repeated, since it may echo the request. */
const ERROR_CODES = /\b(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type|access_denied|AADSTS\d{5,9})\b/g;

interface Issued {
  accessToken: string;
  refreshToken?: string;
  lifeMs: number;
}

function readIssued(reply: unknown): Issued | null {
  const { access_token: accessToken, refresh_token: refreshToken, expires_in: expiresIn } = Object(reply) as Record<string, unknown>;
  if (typeof accessToken !== "string" || !/^[!-~]+$/.test(accessToken)) return null;
  // Some issuers send the number as a string.
  const lifeSeconds = Number(expiresIn) > 0 ? Number(expiresIn) : ASSUMED_LIFE_SECONDS;
  return { accessToken, refreshToken: typeof refreshToken === "string" ? refreshToken : undefined, lifeMs: lifeSeconds * 1000 };
}

async function requestToken(client: OAuthClient, proxy: AxiosProxyConfig | false | undefined): Promise<Issued> {
  const { tokenUrl, clientId, clientSecret, scope, audience, refreshToken } = client;
  const issuer = `the OAuth 2 issuer ${new URL(tokenUrl).origin}`;
  const form = new URLSearchParams({
    grant_type: refreshToken ? "refresh_token" : "client_credentials",
    client_id: clientId,
    client_secret: clientSecret,
    ...(scope && { scope }),
    ...(audience && { audience }),
    ...(refreshToken && { refresh_token: refreshToken }),
  });
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const options = { headers: { "User-Agent": "Thump" }, signal, proxy, maxRedirects: 0, maxContentLength: MAX_REPLY_BYTES };
  const { status, data } = await axios.post<unknown>(tokenUrl, form, { ...options, validateStatus: null }).catch((error: unknown) => {
    // An axios error holds the request, and so the secret.
    const code = (isAxiosError(error) && error.code) || "unknown cause";
    throw new TokenError(signal.aborted ? `${issuer} gave no answer in time` : `${issuer} cannot be reached (${code})`, false);
  });
  const issued = status === 200 && readIssued(data);
  if (issued) return issued;
  const codes = [...new Set(JSON.stringify(data ?? "").match(ERROR_CODES))].join(", ");
  throw new TokenError(`${issuer} answered ${status} with ${codes || "no token"}`, status < 500 && status !== 429);
}

/** With `proxy` left out, requests follow the environment's. */
export function createTokens(client: OAuthClient, proxy?: AxiosProxyConfig | false): Tokens {
  let { refreshToken } = client;
  let current: { token: string; lifeMs: number; renewAt: number; usableUntil: number } | null = null;
  let renewal: Promise<string> | null = null;

  async function fetchToken(): Promise<string> {
    const askedAt = Date.now();
    const { accessToken: token, lifeMs, refreshToken: rotated } = await requestToken({ ...client, refreshToken }, proxy);
    refreshToken &&= rotated ?? refreshToken;
    current = { token, lifeMs, renewAt: askedAt + lifeMs * RENEW_AT, usableUntil: askedAt + lifeMs * USABLE_FOR };
    return token;
  }
  const renew = (): Promise<string> => (renewal ??= fetchToken().finally(() => (renewal = null)));

  return {
    async get() {
      if (!current || Date.now() >= current.usableUntil) return renew();
      if (Date.now() >= current.renewAt) {
        current.renewAt = Date.now() + current.lifeMs * RETRY_AFTER;
        // A failure matters only once the current token has run out, and `get` then reports it.
        renew().catch(() => {});
      }
      return current.token;
    },
    discard(token) {
      if (current?.token === token) current = null;
    },
  };
}
