import { createHash, pbkdf2Sync, randomUUID, timingSafeEqual } from "node:crypto";
import { sealData, unsealData } from "iron-session";

export const SESSION_COOKIE = "thump_session";
export const SESSION_SECONDS = 30 * 86_400;

interface Session {
  /** Signing out stores this id as ended. */
  id: string;
  name: string;
}

const keys = new Map<string, string>();

/** The key comes from the password, so every web process agrees on it and a new password signs everyone out. */
function sealing(password: string): { password: string; ttl: number } {
  const key = keys.get(password) ?? pbkdf2Sync(password, SESSION_COOKIE, 100_000, 32, "sha256").toString("hex");
  keys.set(password, key);
  return { password: key, ttl: SESSION_SECONDS };
}

export const sealSession = (password: string, name: string): Promise<string> => sealData({ id: randomUUID(), name }, sealing(password));

export async function openSession(password: string, seal: string): Promise<Session | null> {
  const { id, name } = await unsealData<Partial<Session>>(seal, sealing(password)).catch((): Partial<Session> => ({}));
  return id === undefined || name === undefined ? null : { id, name };
}

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

export const sameSecret = (given: string, wanted: string): boolean => timingSafeEqual(digest(given), digest(wanted));
