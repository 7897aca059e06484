"use client";
import {
  type UseMutationResult,
  type UseQueryResult,
  keepPreviousData,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";
import type { ReactNode } from "react";
import { preload } from "react-dom";
import { Notice } from "./notice";
import { Stale } from "./state";

type Params = Record<string, string | number | boolean | null | undefined>;

/** What is done in Slack or by a colleague must show within 3 s. The rest of that is for saving it, and for the request before and after. */
const REFRESH_MS = 2000;
const DEADLINE_MS = 30_000;

/** Leaves out what is null or undefined. */
export function withParams(path: string, params: Params = {}): string {
  const given = Object.entries(params).flatMap(([key, value]) => (value === null || value === undefined ? [] : [[key, String(value)]]));
  return given.length > 0 ? `${path}?${new URLSearchParams(given)}` : path;
}

/** The server answered, with an error. One that does not answer at all gets a banner on every page. */
class Refused extends Error {}

let reloadedAt = -Infinity;

/** A reload leads through sign-in and back here. The page goes on asking meanwhile, and a second reload would cut the first one off. */
function renewSession(): void {
  if (location.pathname === "/sign-in" || Date.now() - reloadedAt < DEADLINE_MS) return;
  reloadedAt = Date.now();
  location.reload();
}

async function call<Answer>(url: string, deadlineMs = DEADLINE_MS, init?: RequestInit): Promise<Answer> {
  const response = await fetch(url, { ...init, signal: AbortSignal.timeout(deadlineMs) }).catch(() => {
    throw new Error("Thump's server does not answer. Check that it is running, or reload to sign in again.");
  });
  if (response.status === 401) renewSession();
  if (response.ok) return (response.status === 204 ? null : await response.json()) as Answer;
  const { error } = (await response.json().catch(() => ({}))) as { error?: string };
  throw new Refused(error ?? `The server answered ${response.status}.`);
}

interface LiveOptions<Answer> {
  enabled?: boolean;
  /** False asks once. */
  refreshMs?: number | false | ((latest: Answer | undefined) => number);
  deadlineMs?: number;
  /** Goes on refreshing in a hidden tab. */
  whileHidden?: boolean;
  /** For a slow answer: the browser asks for it as soon as it has the page, while the scripts still load. */
  early?: boolean;
}

/** GETs `/api/v1/<path>` and keeps it fresh. The old answer stays on screen while a new one loads. */
export function useLive<Answer>(path: string, params?: Params, options: LiveOptions<Answer> = {}): UseQueryResult<Answer> {
  const { enabled, refreshMs = REFRESH_MS, deadlineMs, whileHidden, early } = options;
  const url = withParams(`/api/v1/${path}`, params);
  if (early && typeof window === "undefined") preload(url, { as: "fetch", crossOrigin: "anonymous" });
  return useQuery({
    queryKey: [url],
    queryFn: () => call<Answer>(url, deadlineMs),
    enabled,
    staleTime: REFRESH_MS,
    refetchInterval: typeof refreshMs === "function" ? ({ state }) => refreshMs(state.data) : refreshMs,
    refetchIntervalInBackground: whileHidden,
    placeholderData: keepPreviousData,
  });
}

/** Sends JSON to `/api/v1/<path>`, then refreshes what is on screen. */
export function useSend<Body = void, Answer = unknown>(method: "POST" | "DELETE", path: string): UseMutationResult<Answer, Error, Body> {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (body) =>
      call<Answer>(`/api/v1/${path}`, DEADLINE_MS, {
        method,
        headers: { "Content-Type": "application/json" },
        body: JSON.stringify(body),
      }),
    onSuccess: () => void client.invalidateQueries(),
  });
}

/** Shows the answer once there is one, and until then the wait or the error. */
export function Loaded<Answer>({ query, children }: { query: UseQueryResult<Answer>; children(answer: Answer): ReactNode }) {
  if (query.data !== undefined) {
    return (
      <Stale when={query.isError}>
        {query.error instanceof Refused && <Notice state="unknown" title={`Not updating. ${query.error.message}`} />}
        {children(query.data)}
      </Stale>
    );
  }
  if (query.error) return <Notice state="unknown" title={query.error.message} />;
  return (
    <div role="status" aria-label="Loading" aria-busy className="flex flex-col gap-3 p-4 motion-safe:animate-pulse">
      {["w-1/3", "w-2/3", "w-1/2"].map((width) => (
        <div key={width} className={`h-3 rounded bg-line ${width}`} />
      ))}
    </div>
  );
}
