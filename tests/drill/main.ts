import { writeFileSync } from "node:fs";
import { Command, InvalidArgumentError, Option } from "commander";
import { runDrill } from "./live";
import { readRecording, writeRecording } from "./recording";
import { replayDrill } from "./replay";
import { report } from "./report";

function wholeNumber(text: string) {
  if (!/^\d{1,9}$/.test(text)) throw new InvalidArgumentError("It must be a whole number.");
  return Number(text);
}

const options = new Command("npm run drill --")
  .description("Plays faults beside healthy queues that look like them, on a throwaway RabbitMQ, and scores what Thump says.")
  .option("--seed <number>", "draws the rates, prefetch, queue types and names", wholeNumber, 1)
  .option("--estate <queues>", "plays among this many other queues, 200 of them busy, and adds faults on quiet queues", wholeNumber)
  .option("--no-plugin", "forbids Thump the Prometheus plugin")
  .option("--record <file>", "keeps the run, without the estate, for --replay")
  .addOption(
    new Option("--replay <file>", "scores today's engine on a recorded run, in seconds").conflicts(["seed", "record", "estate", "plugin"]),
  )
  .parse()
  .opts<{ seed: number; estate?: number; plugin?: boolean; record?: string; replay?: string }>();

function replayed(file: string) {
  const recording = readRecording(file);
  return report(recording.truth, replayDrill(recording));
}

async function live() {
  if (options.record) writeFileSync(options.record, "", { flag: "a" }); // a bad path fails now, not after the run
  const { recording, outcome, history } = await runDrill(options, (news) => console.error(news));
  if (options.record) writeRecording(options.record, recording);
  const { text, misses } = report(recording.truth, outcome);
  return { text: `${text}\n${history.text}`, misses: [...misses, ...history.misses] };
}

try {
  const { text, misses } = options.replay ? replayed(options.replay) : await live();
  console.log([text, ...(misses.length > 0 ? misses.map((miss) => `MISSED ${miss}`) : ["Every target is met."])].join("\n"));
  process.exitCode = misses.length > 0 ? 1 : 0;
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 2;
}
