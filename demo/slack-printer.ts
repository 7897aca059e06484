import { OK, startReceiver } from "@/tests/support/receiver";

const ESCAPES: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&amp;": "&" };

/** Takes Slack's place, and prints each message as a phone would show it. */
export const startSlackPrinter = () =>
  startReceiver(({ json }) => {
    const text = (json.text as string).replace(/&(lt|gt|amp);/g, (escaped) => ESCAPES[escaped] ?? escaped);
    console.log(`\nSlack, ${new Date().toLocaleTimeString()}\n${text.replace(/^/gm, "  │ ")}`);
    return OK;
  });
