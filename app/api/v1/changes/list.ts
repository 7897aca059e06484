import type { StoredChange } from "@/lib/store/changes";

export interface ChangeList {
  /** Newest first. */
  items: StoredChange[];
}

/** A service's name keeps its case, so only Thump's own first words are capitalised. */
export const changeWords = ({ kind, text }: StoredChange): string =>
  kind === "note" ? text : text.replace(/^(the|a) /, (word) => word.charAt(0).toUpperCase() + word.slice(1));
