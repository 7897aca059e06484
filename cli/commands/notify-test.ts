import { setTimeout as sleep } from "node:timers/promises";
import { Command } from "commander";
import { loadThumpConfig } from "@/alerts/config";
import { type Notice, noticeMessage } from "@/alerts/delivery/notice";
import { linkBase, receiverOf, send } from "@/alerts/delivery/send";
import { columns, printLines } from "@/cli/terminal";
import type { ReceiverConfig } from "@/lib/config/config";
import { suggest } from "@/lib/config/suggest";

const TEST: Notice = {
  id: "notify-test",
  title: "This is a test from Thump",
  summary: "Somebody ran thump notify-test. Alerts will reach you here.",
  nextStep: "No action is needed.",
  severity: "info",
};

/** Why it failed, or null. A machine would keep the test open, so it is ended there at once. */
async function tryOut(receiver: ReceiverConfig, publicUrl: string): Promise<string | null> {
  let result = await send(receiver, noticeMessage(TEST, receiver.name, Date.now()), publicUrl);
  if (!("error" in result) && !receiverOf(receiver).capabilities.people) {
    await sleep(receiverOf(receiver).spacingMs);
    result = await send(receiver, noticeMessage({ ...TEST, over: true }, receiver.name, Date.now()), publicUrl);
  }
  return "error" in result ? result.error.message : null;
}

export const command = new Command("notify-test")
  .description("Send a test message, and say whether the service took it")
  .argument("[receivers...]", "Their names (default: all)")
  .option("--config <file>", "The config file (default: THUMP_CONFIG, or thump.yaml)")
  .action(async (names: string[], flags: { config?: string }) => {
    const config = loadThumpConfig(process.env, flags.config);
    const known = config.receivers.map(({ name }) => name);
    if (known.length === 0) throw new Error("There are no receivers. Set SLACK_WEBHOOK_URL, or add `receivers` to thump.yaml.");
    const unknown = names.find((name) => !known.includes(name));
    if (unknown !== undefined) throw new Error(`No receiver is called "${unknown}"; ${suggest(unknown, known)}`);

    const chosen = config.receivers.filter(({ name }) => names.length === 0 || names.includes(name));
    const failures = await Promise.all(chosen.map((receiver) => tryOut(receiver, linkBase(config))));
    printLines(columns(chosen.map(({ name, kind }, index) => [name, kind, failures[index] ? `FAILED: ${failures[index]}` : "sent"])));
    if (failures.some(Boolean)) process.exitCode = 1;
  });
