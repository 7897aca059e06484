/** Where things are on the dashboard. Names go in the query, since "/" and ".." do not survive in a path. */

function withQuery(path: string, values: Record<string, string | null | undefined>): string {
  const query = new URLSearchParams();
  for (const [key, value] of Object.entries(values)) if (typeof value === "string") query.set(key, value);
  return query.size > 0 ? `${path}?${query}` : path;
}

export const queuePath = ({ cluster, vhost, name }: { cluster: string; vhost: string; name: string }): string =>
  withQuery("/queue", { cluster, vhost, name });

export const servicePath = ({ cluster, name }: { cluster: string; name: string }): string => withQuery("/service", { cluster, name });

/** Around the exchange, queue or service that is named, if any. */
export const mapPath = (place: { cluster: string } & Partial<Record<"kind" | "vhost" | "name", string>>): string =>
  withQuery("/map", place);

export const incidentPath = (id: string): string => `/incidents/${encodeURIComponent(id)}`;

/** The silence form, filled in. Its fields are globs, so escape a name first. */
export const silenceFormPath = (globs: Partial<Record<"cluster" | "vhost" | "queue" | "service" | "rule", string | null>>): string =>
  withQuery("/silences/new", globs);

export const reportPath = (team: string | undefined, to: number): string => withQuery("/reports", { team, to: String(to) });
