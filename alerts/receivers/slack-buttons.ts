import type { Message } from "@/lib/engine/notify/message";

/** By `action_id`. Messages that were posted long ago still send these ids. */
export const BUTTONS = {
  acknowledge: "Acknowledge",
  "silence-1h": "Silence 1 h",
  "silence-4h": "Silence 4 h",
  "silence-until-end": "Silence until it ends",
  expected: "This is expected",
};

export type ButtonId = keyof typeof BUTTONS;

export const BUTTON_IDS = Object.keys(BUTTONS) as ButtonId[];

const plain = (text: string) => ({ type: "plain_text", text });

/** It changes what alerts from then on, so a slip of the thumb must not do it. */
const CONFIRM_EXPECTED = {
  title: plain("End as expected"),
  text: plain("This ends the incident and teaches Thump that the like is normal here. Something much worse still alerts."),
  confirm: plain("End it"),
  deny: plain("Cancel"),
};

/** Only a message about one open incident has any. Each carries the incident's id. */
export function buttonsFor({ reports: [{ incident, ended, notice, acknowledgedBy }, ...others] }: Message): object[] {
  if (ended || notice || others.length > 0) return [];
  return BUTTON_IDS.filter((id) => id !== "acknowledge" || !acknowledgedBy).map((id) => ({
    type: "button",
    action_id: id,
    value: incident,
    text: plain(BUTTONS[id]),
    ...(id === "expected" && { confirm: CONFIRM_EXPECTED }),
    ...(id === "acknowledge" && { style: "primary" }),
  }));
}
