/** A whole Thump whose Slack app is a stand-in, with one incident open and posted there. */
import { DEEP, startDepthApi } from "./depth-api";
import { startSlackApp } from "./slack-app";
import { startThump } from "./thump";
import { waitUntil } from "./wait-until";

export async function startSlackSite() {
  const [api, slack] = [await startDepthApi(["orders"]), await startSlackApp()];
  const thump = await startThump({ web: true, config: api.config({ receivers: [{ name: "bot", slack_bot: slack.settings }] }) });
  await waitUntil(async () => (await (await fetch(`${thump.url}/api/v1/queues`)).json()).total > 0);
  api.depths.set("orders", DEEP);
  // As it first was: Thump takes the Acknowledge button away after a click.
  const post = structuredClone(await waitUntil(() => slack.posts.find(({ text }) => text.includes("Critical"))));
  return {
    url: thump.url,
    /** Resolves once Thump has answered the envelope, which is before it acts. */
    click: (label: string, name: string) => slack.deliver(slack.click(post, label, name)),
    stop: () => Promise.all([thump, api, slack].map((part) => part.stop())),
  };
}
