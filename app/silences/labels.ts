export const LABELS = { cluster: "Cluster", vhost: "Vhost", queue: "Queue", service: "Service", rule: "Rule", team: "Team" };

const FIELDS: Record<string, string> = { ...LABELS, duration: "The length", reason: "The reason", author: "Your name", note: "The note" };

/** The API names a field by its path, as in "match.queue.0: is too long". A form names it by its label. */
export const inFormWords = (message: string): string =>
  message
    .replace(/^match: say what to silence.*/, "Fill in at least one of the fields to match. To silence everything, put * in Cluster.")
    .replace(/(?<=^|; )(?:match\.)?(\w+)(?:\.\d+)?: /g, (_, key: string) => (FIELDS[key] ? `${FIELDS[key]} ` : ""))
    .replace(/^./, (first) => first.toUpperCase());
