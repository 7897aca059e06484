import type { Link, Snapshot } from "@/lib/rabbitmq/snapshot";
import { keyOf } from "@/lib/text/keys";
import { isCurrent } from "./reachability";

export interface Links {
  current: boolean;
  /** Null until they have been listed. */
  all: LinkRecord[] | null;
}

interface LinkRecord {
  link: Link;
  downSince: number | null;
  /** It was down when Thump first connected, and has been ever since. */
  inherited: boolean;
}

export const newLinks = (): Links => ({ current: false, all: null });

export const linkName = ({ kind, name }: Link): string => `${kind} ${name}`;

const linkKey = (link: Link): string => keyOf(link.vhost, linkName(link));

export function observeLinks(links: Links, part: Snapshot["links"]): void {
  links.current = isCurrent(part, links.current);
  if (part.status !== "seen") return;
  const first = links.all === null;
  const known = new Map(links.all?.map((record) => [linkKey(record.link), record]));
  links.all = part.value.map((link) => {
    const before = known.get(linkKey(link));
    return {
      link,
      downSince: link.up ? null : (before?.downSince ?? part.at),
      inherited: !link.up && (before?.inherited ?? first),
    };
  });
}
