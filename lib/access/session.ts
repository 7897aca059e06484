import { createHash, pbkdf2Sync, randomUUID, timingSafeEqual } from "node:crypto";
import { sealData, unsealData } from "iron-session";
import type { Person } from "./rights";

export const SESSION_COOKIE = "thump_session";
export const SESSION_SECONDS = 30 * 86_400;

interface Session {
  /** Signing out stores this id as ended. */
  id: string;
  name: string;
  /** What an OpenID provider said, and until when that is believed. */
  person?: Person & { until: number };
}

const keys = new Map<string, string>();

/** The key comes from the password or the client secret, so every web process agrees on it and a new secret signs everyone out. */
function keyOf(secret: string): string {
  const key = keys.get(secret) ?? pbkdf2Sync(secret, SESSION_COOKIE, 100_000, 32, "sha256").toString("hex");
  keys.set(secret, key);
  return key;
}

export const seal = (secret: string, value: object, ttl: number): Promise<string> => sealData(value, { password: keyOf(secret), ttl });

/** Empty where the seal is broken or too old. */
export const unseal = <Value>(secret: string, sealed: string): Promise<Partial<Value>> =>
  unsealData<Partial<Value>>(sealed, { password: keyOf(secret) }).catch(() => ({}));

export const sealSession = (secret: string, name: string, person?: Session["person"]): Promise<string> =>
  seal(secret, { id: randomUUID(), name, person }, SESSION_SECONDS);

export async function openSession(secret: string, sealed: string): Promise<Session | null> {
  const { id, name, person } = await unseal<Session>(secret, sealed);
  return id === undefined || name === undefined ? null : { id, name, person };
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export const sameSecret = (given: string, wanted: string): boolean => timingSafeEqual(digest(given), digest(wanted));
