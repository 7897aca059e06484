import { Command } from "commander";
import { createLog } from "@/alerts/log";
import { onOrder, untilStopped } from "@/cli/signals";
import { listen } from "@/cli/web-server";
import { openStore } from "@/lib/store/database";

export const command = new Command("web")
  .description("Serve the dashboard and the API, from the store that a worker fills")
  .action(async () => {
    const stopped = untilStopped();
    const log = createLog(process.env);
    onOrder("reload", () => log.info("The worker reloads the config; the dashboard has nothing to reload."));
    const web = await listen(process.env);
    await (await openStore(process.env)).destroy();
    await web.serve();
    log.info({ url: web.url }, `The dashboard is at ${web.url}`);
    await stopped;
    await web.stop();
    process.exit(0);
  });
