/** Parsers for what pages keep in the address. A value that makes no sense counts as left out. */
import { createParser } from "nuqs";

/** The last moment that a Date can hold. */
const END_OF_TIME = 8.64e15;
const LAST_PAGE = 1_000_000;

const wholeNumberUpTo = (most: number) =>
  createParser({
    parse: (text) => (/^\d+$/.test(text) && Number(text) >= 1 && Number(text) <= most ? Number(text) : null),
    serialize: String,
  });

export const parseAsMoment = wholeNumberUpTo(END_OF_TIME);

export const parseAsPage = wholeNumberUpTo(LAST_PAGE).withDefault(1);
