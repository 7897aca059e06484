/** Reads figures as people type them. Each reader gives a number, or a sentence that says what to write instead. */
import humanFormat from "human-format";
import parseDuration from "parse-duration";
import type { Unit } from "./setting";

type Reading = number | string;

/** A comma before exactly three digits groups thousands; any other is a decimal comma. */
const withPlainNumbers = (text: string): string =>
  text
    .replace(/^\+/, "")
    .replace(/(?<![\d.])[1-9]\d{0,2}(?:[,'’_\s]\d{3})+(?!\d)/g, (grouped) => grouped.replace(/\D/g, ""))
    .replace(/(?<=\d),(?=\d)/g, ".")
    .replace(/(?<!\d)\.(?=\d)/g, "0.");

/** Products such as 1.1 × 3,600 pick up binary noise, which would show in `explain`. */
const tidy = (value: number): number => Number(value.toPrecision(15));

/** NaN for what `parse` throws on. */
function orNaN(parse: () => number): number {
  try {
    return parse();
  } catch {
    return NaN;
  }
}

/** parse-duration skips whatever it does not know and guesses missing units, so only these shapes reach it. */
const DURATION_SHAPE = /^(\d+:[0-5]\d:[0-5]\d|\d+h[0-5]\d|(\d+(\.\d+)? ?\p{L}+\.?,? ?)+)$/u;

function readDuration(text: string): Reading {
  if (/^[\d.]+$/.test(text)) return Number(text) === 0 ? 0 : "has no unit; add s, m, h or d, as in 30s or 5m";
  const spelled = text
    .replace(/^p(\d+[wd])?(?:t(.+))?$/, "$1$2") // ISO 8601
    .replace(/\s+(and\s+)?/g, " ");
  const knowsUnits = (spelled.match(/\p{L}+/gu) ?? []).every((unit) => parseDuration(`1${unit}`) !== null);
  return (knowsUnits && DURATION_SHAPE.test(spelled) ? parseDuration(spelled, "s") : null) ?? "is not a duration such as 30s, 5m, 2h or 7d";
}

function readShare(text: string): Reading {
  const [, digits, percent] = /^([\d.e-]+)\s*(%|per ?cent|pct)?$/.exec(text) ?? [];
  const value = Number(digits);
  if (Number.isNaN(value)) return "is not a share such as 90% or 0.9";
  if (percent) return value <= 100 ? value / 100 : "is over 100%";
  return value < 1 ? value : "could be a percentage or a fraction; add %, as in 90%";
}

function readSize(text: string): Reading {
  const bytes = orNaN(() => humanFormat.parse.bytes(text.replace(/(?:(i)bi|ilo|ega|iga|era)?bytes?$/, "$1b").replace(/ebib$/, "ib")));
  return Number.isNaN(bytes) ? "is not a size such as 500MB or 2GiB" : Math.round(bytes);
}

const AMOUNTS = new humanFormat.Scale({ "": 1, k: 1e3, m: 1e6 });

const readAmount = (text: string): number => orNaN(() => humanFormat.parse(text.replace(/(messages?|msgs?)$/, ""), { scale: AMOUNTS }));

function readCount(text: string): Reading {
  if (/^[1-9]\d{0,2}\.\d{3}$/.test(text)) return "could be thousands or a fraction; write it with digits only";
  const value = readAmount(text);
  return Number.isSafeInteger(value) ? value : "is not a whole number such as 500, 10,000 or 10k";
}

function readRate(text: string): Reading {
  const [, amount = text, period] = /^(.+?)\s*(?:\/|\sper\s|\san?\s)\s*(.+)$/.exec(text) ?? [];
  const messages = readAmount(amount);
  if (period === undefined && !Number.isNaN(messages)) return messages === 0 ? 0 : "has no unit; add /s, /min or /h, as in 10/s";
  const seconds = readDuration(period?.replace(/^(?=\D)/, "1") ?? "");
  return typeof seconds === "number" && seconds > 0 && messages >= 0 ? messages / seconds : "is not a rate such as 10/s or 5/min";
}

const READERS: Record<Unit, (text: string) => Reading> = {
  duration: readDuration,
  share: readShare,
  size: readSize,
  count: readCount,
  rate: readRate,
};

const LONGEST = 100;

export function readQuantity(unit: Unit, typed: string): Reading {
  if (typed.length > LONGEST) return `is too long to be a ${unit}`;
  const text = typed.normalize("NFKC").trim().toLowerCase();
  if (/^[-−]\s*[\d.]/.test(text)) return "cannot be negative";
  const reading = READERS[unit](withPlainNumbers(text));
  if (typeof reading === "string") return reading;
  return Number.isFinite(reading) ? tidy(reading) : "is too large";
}

const STEPS = {
  duration: [
    [86_400, "d"],
    [3600, "h"],
    [60, "m"],
    [1, "s"],
  ],
  size: [
    [1e9, "GB"],
    [1e6, "MB"],
    [1e3, "kB"],
    [1, "B"],
  ],
  rate: [
    [1, "/s"],
    [1 / 60, "/min"],
    [1 / 3600, "/h"],
  ],
  share: [[0.01, "%"]],
  count: [[1, ""]],
} as const;

/** A value as it is written in the config, with nothing rounded away. */
export function writeQuantity(unit: Unit, value: number): string {
  const steps: readonly (readonly [number, string])[] = STEPS[unit];
  const inSteps = (step: number): number => Number((value / step).toPrecision(12));
  const plainest = steps.find(([step]) => step === 1) ?? STEPS[unit][0];
  const [step, suffix] = steps.find(([step]) => value > 0 && Number.isInteger(inSteps(step))) ?? plainest;
  return `${inSteps(step)}${suffix}`;
}
