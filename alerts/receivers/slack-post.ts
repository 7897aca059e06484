/** An incident's message in a channel: editing it, and adding its chart once the text is out. */
import { setTimeout as sleep } from "node:timers/promises";
import { expectSuccess, request } from "./http";
import { type Chart, DeliveryError } from "./receiver";
import { type SlackAccess, callSlack } from "./slack-api";
import { type SlackBody, withImage } from "./slack-blocks";

interface Post {
  channel: string;
  ts: string;
  /** What it should now say. */
  body: SlackBody;
  /** The chart's file, once Slack has accepted it in this message. */
  file?: string;
}

const UNEDITABLE = /^(message_not_found|cant_update_message|edit_window_closed|channel_not_found|is_archived|is_inactive)$/;
/** Slack answers `invalid_blocks` until it has processed the upload. */
const PAUSES_MS = [1000, 2000, 4000, 8000];
const CHART_DEADLINE_MS = 60_000;
const MOST_REMEMBERED = 200;

/** The latest posts that were given a chart, by channel and time. The chart comes after `send` has returned its handle. */
const charted = new Map<string, Post>();

const handleOf = ({ channel, ts, file }: Post): string => [channel, ts, file ?? []].flat().join(" ");

/** Gives the handle, or null if the message is gone. */
export async function editPost(handle: string, body: SlackBody, access: SlackAccess, signal: AbortSignal): Promise<string | null> {
  const [channel = "", ts = "", file] = handle.split(" ");
  const post = Object.assign(charted.get(`${channel} ${ts}`) ?? { channel, ts, file }, { body });
  const update = (sent: SlackBody) => callSlack("chat.update", { ...sent, channel, ts }, access, signal, UNEDITABLE);
  const edited = await update(post.file ? withImage(body, post.file) : body).catch((error: DeliveryError) => {
    if (!post.file || error.fault !== "message") throw error;
    // Somebody may have deleted the file.
    delete post.file;
    return update(body);
  });
  return edited && handleOf(post);
}

async function upload(png: Buffer, access: SlackAccess, signal: AbortSignal): Promise<string> {
  const asked = new URLSearchParams({ filename: "chart.png", length: String(png.length) });
  const { upload_url: url, file_id: id } = (await callSlack("files.getUploadURLExternal", asked, access, signal)) ?? {};
  if (!url || !id) throw new DeliveryError("answered, but not as Slack does");
  expectSuccess(await request(url, png, signal, { "Content-Type": "application/octet-stream" }));
  await callSlack("files.completeUploadExternal", new URLSearchParams({ files: JSON.stringify([{ id }]) }), access, signal);
  return id;
}

async function showFile(post: Post, file: string, access: SlackAccess, signal: AbortSignal): Promise<void> {
  const { channel, ts } = post;
  const pauses = [...PAUSES_MS];
  for (let pause = pauses.shift(); pause !== undefined;) {
    await sleep(pause, undefined, { ref: false });
    const { body } = post;
    if (await callSlack("chat.update", { ...withImage(body, file), channel, ts }, access, signal, /^invalid_blocks$/)) post.file = file;
    // An edit that crossed with this one may have been overwritten by it, and is made again.
    if (post.body !== body) continue;
    if (post.file) return;
    pause = pauses.shift();
  }
  throw new DeliveryError("did not accept the uploaded file");
}

/** Nothing waits for this, and it never rejects. */
export async function addChart(post: Post, chart: Chart, access: SlackAccess): Promise<void> {
  charted.set(`${post.channel} ${post.ts}`, post);
  for (const key of charted.keys()) if (charted.size > MOST_REMEMBERED) charted.delete(key);
  try {
    const signal = AbortSignal.timeout(CHART_DEADLINE_MS);
    const png = await chart.draw();
    if (png) await showFile(post, await upload(png, access, signal), access, signal);
  } catch (error) {
    chart.failed(error);
  }
}
