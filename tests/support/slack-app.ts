/** A stand-in for Slack as an app sees it: the Web API, file uploads, and Socket Mode's WebSockets. */
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";
import { type Behaviour, type Received, startReceiver } from "./receiver";
import { slackApi, slackMessage } from "./receiver-services";
import { waitUntil } from "./wait-until";

const TOKENS = { token: "xoxb-1", app_token: "xapp-1-secret" };

const ok = (more = {}) => ({ status: 200, body: { ok: true, ...more } });
const no = (error: string) => ({ status: 200, body: { ok: false, error } });

export async function startSlackApp() {
  const sockets = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  await once(sockets, "listening");
  const answers = new Map<string, Received["json"]>();
  sockets.on("connection", (socket) => {
    socket.on("message", (data) => answers.set(JSON.parse(String(data)).envelope_id, JSON.parse(String(data)).payload));
    socket.send(JSON.stringify({ type: "hello" }));
  });

  const { behaviour: chat, posts } = slackApi(TOKENS.token);
  const files = new Map<string, { png?: Buffer; completed?: boolean; tried?: boolean }>();
  const ephemeral: Received["json"][] = [];
  const methods: Record<string, Behaviour> = {
    "apps.connections.open": ({ headers }) =>
      headers.authorization === `Bearer ${TOKENS.app_token}`
        ? ok({ url: `ws://127.0.0.1:${(sockets.address() as AddressInfo).port}/` })
        : no("invalid_auth"),
    "files.getUploadURLExternal"({ json }) {
      if (!json.filename || !Number(json.length)) return no("invalid_arguments");
      const id = `F${files.size}`;
      files.set(id, {});
      return ok({ file_id: id, upload_url: `${server.url}/upload?${id}` });
    },
    upload: ({ url, bytes }) => ((files.get(url.split("?")[1]!)!.png = bytes), { status: 200, body: "OK" }),
    "files.completeUploadExternal": ({ json }) => ((files.get(JSON.parse(json.files)[0].id)!.completed = true), ok()),
    "chat.postMessage": chat,
    "chat.postEphemeral": ({ json }) => (ephemeral.push(json), ok()),
    "chat.update"(request) {
      const image = request.json.blocks.find(({ type }) => type === "image");
      const file = image && files.get(image.slack_file.id);
      if (image && !file?.completed) return no("invalid_blocks");
      // The first use of a file comes before Slack has processed it.
      if (file && !file.tried) return ((file.tried = true), no("invalid_blocks"));
      return chat(request);
    },
  };
  const server = await startReceiver((request) => methods[new URL(request.url, server.url).pathname.slice(1)]!(request));

  let sent = 0;
  const connected = () => waitUntil(() => [...sockets.clients].findLast((socket) => socket.readyState === socket.OPEN));
  const envelopeOf = (type: string, payload: Received["json"]) => ({ envelope_id: `e${++sent}`, type, payload });

  /** Resolves with the answer, once the envelope has been acknowledged. */
  async function deliver(envelope: ReturnType<typeof envelopeOf>) {
    answers.delete(envelope.envelope_id);
    (await connected()).send(JSON.stringify(envelope));
    return waitUntil(() => answers.get(envelope.envelope_id));
  }

  return {
    settings: { ...TOKENS, channel: "C01", api_url: server.url },
    /** Replace one to make it fail. */
    methods,
    posts,
    files,
    ephemeral,
    connected,
    deliver,
    /** The envelope for a click on a button that the post has now. */
    click(post: Received["json"], label: string, name: string) {
      const button = post.blocks.find(({ type }) => type === "actions").elements.find(({ text }) => text.text === label);
      return envelopeOf("interactive", {
        type: "block_actions",
        user: { id: `U${name.toUpperCase()}`, username: name, name },
        container: { type: "message", channel_id: "C01", message_ts: post.ts },
        actions: [{ ...button, action_ts: `${Date.now() / 1000}` }],
      });
    },
    command: async (text: string) => slackMessage.parse(await deliver(envelopeOf("slash_commands", { command: "/thump", text }))),
    dropSockets: () => sockets.clients.forEach((socket) => socket.terminate()),
    async stop() {
      sockets.clients.forEach((socket) => socket.terminate());
      sockets.close();
      await server.stop();
    },
  };
}
