import { alertmanager } from "./alertmanager";
import { discord } from "./discord";
import { email } from "./email";
import { pagerduty } from "./pagerduty";
import type { Receiver } from "./receiver";
import { slack } from "./slack";
import { slackBot } from "./slack-bot";
import { teams } from "./teams";
import { webhook } from "./webhook";

/** By the key that names the kind in the config. */
export const RECEIVERS: Record<string, Receiver> = {
  slack,
  slack_bot: slackBot,
  webhook,
  pagerduty,
  teams,
  discord,
  email,
  alertmanager,
};
