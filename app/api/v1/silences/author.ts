import { Refusal } from "@/app/api/guard";
import type { User } from "@/lib/access/admit";

/** A name that the proxy or the OpenID provider vouches for cannot be overruled. */
export function authorOf(user: User, given: string | undefined): string {
  const author = user.via === "proxy" || user.via === "oidc" ? user.name : (given ?? user.name);
  if (!author) throw new Refusal(400, "author: is needed");
  return author;
}
