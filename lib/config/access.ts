/** The `access` key: which role each group, user and named token has. It holds no secret. */
import * as z from "zod";
import { USER_ROLES } from "./user-roles";
import { globs, oneOf, oneOrMore } from "./values";

const names = oneOrMore(z.string().trim().min(1)).meta({ kind: "text or list" });

const grant = z
  .strictObject({
    group: globs.optional().describe("A group at the OpenID provider. `*` is everyone who can sign in there."),
    email: globs.optional().describe("An address that the OpenID provider has verified."),
    token: names.optional().describe("A named token: `ci` is the one in `THUMP_API_TOKEN_CI`."),
    slack_user: names.optional().describe("A Slack member ID, for the buttons on messages."),
    role: oneOf(USER_ROLES).describe("What they may do."),
    teams: names.optional().describe("Their teams. A responder acts only for these; `*` is all."),
  })
  .refine((keys) => keys.group ?? keys.email ?? keys.token ?? keys.slack_user, "needs a group, an email, a token or a slack_user")
  .refine(({ role, teams }) => role !== "responder" || teams, 'with the role responder needs teams; for all of them, write teams: "*"');

export const accessKeys = {
  access: z.array(grant).default([]).describe("Who may do what. Every entry that matches a person or a token applies."),
};

export type Grant = z.output<typeof grant>;
