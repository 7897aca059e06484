import * as z from "zod";
import { httpUrl } from "@/lib/config/values";
import { cardOf } from "./card";
import { expectSuccess, request, withoutCredentials } from "./http";
import { mentionsFor } from "./mentions";
import { defineReceiver } from "./receiver";
import { slackBody, slackMentionKeys } from "./slack-blocks";

export const slack = defineReceiver({
  schema: z.strictObject({ url: httpUrl.describe("The incoming webhook's URL."), ...slackMentionKeys }),
  capabilities: { people: true },
  address: ({ url }) => [withoutCredentials(url)],
  spacingMs: 1000,
  async send(message, settings, { publicUrl, signal }) {
    const card = cardOf(message, publicUrl);
    const body = slackBody(card, message.id, mentionsFor(card, settings));
    expectSuccess(await request(settings.url, JSON.stringify(body), signal), [403, 404, 410]);
    return undefined;
  },
});
