import { writeFileSync } from "node:fs";
import { Command, Option } from "commander";
import { readRecording, writeRecording } from "@/tests/drill/recording";
import { runLive } from "./live";
import { type Recording, replay } from "./replay";
import { report, transcript } from "./report";
import { scoreCases } from "./score";

const options = new Command("npm run drill:frameworks --")
  .description("Plays Celery, pika, aio-pika, rascal and NestJS, healthy and broken, on a throwaway RabbitMQ, and scores what Thump says.")
  .option("--record <file>", "keeps the run for --replay")
  .addOption(new Option("--replay <file>", "scores today's engine on a recorded run, in seconds").conflicts("record"))
  .addOption(new Option("--messages [words]", "prints what was sent, for every case or those with these words in the title").preset(""))
  .parse()
  .opts<{ record?: string; replay?: string; messages?: string }>();

function replayed(file: string) {
  const recording = readRecording<Recording>(file);
  return { recording, sent: replay(recording) };
}

async function live() {
  if (options.record) writeFileSync(options.record, "", { flag: "a" }); // a bad path fails now, not after the run
  console.error("Playing the frameworks, which takes about 11 minutes…");
  const run = await runLive();
  if (options.record) writeRecording(options.record, run.recording);
  return run;
}

try {
  const { recording, sent } = options.replay ? replayed(options.replay) : await live();
  const scores = scoreCases(recording.truth, sent);
  if (options.messages !== undefined) console.log(transcript(scores, options.messages));
  console.log(report(recording.truth, scores));
  process.exitCode = scores.some(({ misses }) => misses.length > 0) ? 1 : 0;
} catch (error) {
  console.error(error instanceof Error && !error.cause ? error.message : error);
  process.exitCode = 2;
}
