/** The `oauth` keys that a cluster and a mail receiver share. */
import * as z from "zod";
import type { OAuthClient } from "@/lib/oauth/tokens";
import { httpUrl, oneOrMore } from "./values";

const word = z.string().trim().min(1);

/** A variable that is not set stays as typed, so that `thump check` can judge the rest of a cluster without its secrets. */
const tokenUrl = word
  .superRefine((typed, context) => {
    const [issue] = httpUrl.safeParse(typed).error?.issues ?? [];
    if (issue && !typed.includes("${")) context.addIssue({ code: "custom", message: issue.message });
  })
  .meta({ kind: "URL" });

export const oauthKeys = z.strictObject({
  token_url: tokenUrl.describe("The issuer's token endpoint."),
  client_id: word.describe("The client to sign in as."),
  client_secret: word.describe("Its secret, usually `${NAME}` or `${file:path}`."),
  scope: oneOrMore(word).optional().meta({ description: "The scopes to ask for.", kind: "text or list" }),
  audience: word.optional().describe("The audience to ask for, where the issuer needs one."),
  refresh_token: word.optional().describe("Signs in as the user who granted it. Left out, the grant is client credentials."),
});

export const toOAuthClient = (keys: z.output<typeof oauthKeys>): OAuthClient => ({
  tokenUrl: keys.token_url,
  clientId: keys.client_id,
  clientSecret: keys.client_secret,
  scope: keys.scope?.join(" "),
  audience: keys.audience,
  refreshToken: keys.refresh_token,
});
