import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { type ParsedMail, simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { expect, onTestFinished, test, vi } from "vitest";
import { chartSvg } from "@/alerts/chart/svg";
import { email } from "@/alerts/receivers/email";
import type { Chart } from "@/alerts/receivers/receiver";
import type { Series } from "@/lib/store/series/read";
import { alertOn, notifier } from "@/tests/support/notifier";

const PNG = Buffer.from("a picture");

async function mailWith(chart: Chart) {
  const mails: ParsedMail[] = [];
  const smtp = new SMTPServer({
    authOptional: true,
    disabledCommands: ["STARTTLS"],
    onData: (stream, _, done) => void simpleParser(stream).then((mail) => (mails.push(mail), done())),
  });
  await once(smtp.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void smtp.close());
  const { port } = smtp.server.address() as AddressInfo;
  const it = notifier(["chat"]);
  it.open(alertOn("orders"));
  const settings = email.schema.parse({ host: "127.0.0.1", port, from: "thump@example.com", to: "ops@example.com" });
  await email.send(it.run()[0]!, settings, {
    publicUrl: "https://thump",
    signal: AbortSignal.timeout(60_000),
    thread: null,
    chart,
  });
  return mails;
}

test("a mail goes out before its chart is drawn, and the chart follows in its thread", async () => {
  let finish: (png: Buffer) => void;
  const mails = await mailWith({ draw: () => new Promise((resolve) => (finish = resolve)), failed() {} });
  expect(mails).toMatchObject([{ text: expect.stringContaining("2,400 messages wait in orders"), attachments: [] }]);
  finish!(PNG);
  await vi.waitUntil(() => mails.length > 1, { timeout: 30_000 });
  const [alert, reply] = mails;
  expect(reply).toMatchObject({ subject: `Re: ${alert!.subject}`, inReplyTo: alert!.messageId, attachments: [{ content: PNG }] });
});

test("a chart that fails is reported, and its mail has gone out once", async () => {
  const failed = vi.fn();
  const mails = await mailWith({ draw: () => Promise.reject(new Error("no")), failed });
  await vi.waitUntil(() => failed.mock.calls.length > 0);
  expect(mails).toHaveLength(1);
});

const seriesOf = (ready: (number | null)[]) =>
  ({
    at: ready.map((_, index) => index * 5000),
    ready,
    unacked: ready.map(() => 0),
    inPerSecond: ready.map(() => 20),
    outPerSecond: ready.map(() => null),
  }) as Series;

test("the chart leaves a gap where nothing was measured, and keeps a change's words as text", () => {
  const svg = chartSvg(seriesOf([0, 5, null, 900, 2400]), [{ at: 5000, label: "<image href='x'/> & \u0000" }])!;
  expect(svg).toMatch(/>Waiting 2,400<[^]*>In 20\/s<[^]*>Out unknown</);
  expect(svg).toMatch(/d="M64 [^"M]*L[^"M]*M[^"M]*L620 /);
  expect(svg).not.toMatch(/<image|NaN|\0/);
});

test("there is no chart of one point or none", () => {
  expect([chartSvg(seriesOf([null, 7]), []), chartSvg(seriesOf([null, null]), [])]).toEqual([null, null]);
});
