import { Command } from "commander";
import { authorOf } from "@/cli/author";
import { type RemoteOptions, callApi, withLocalStore, withRemoteOptions } from "@/cli/remote";
import { printLines } from "@/cli/terminal";
import { noteRequest } from "@/lib/engine/observe/changes/note-request";
import { addNote } from "@/lib/store/changes";

type Flags = RemoteOptions & Partial<Record<"service" | "queue" | "vhost" | "cluster" | "link" | "author", string>>;

export const command = withRemoteOptions(new Command("note"))
  .description("Record a change, such as a deploy, to be marked on charts and named in alerts that follow it")
  .argument("<text...>", "What changed")
  .option("--service <name>", "The service that it bears on")
  .option("--queue <name>", "The queue that it bears on")
  .option("--vhost <name>", "That queue's vhost")
  .option("--cluster <name>", "Only this cluster")
  .option("--link <url>", "Where to read more, such as the CI run")
  .option("--author <name>", "Who (default: your user name)")
  .action(async (words: string[], flags: Flags) => {
    const { service, queue, vhost, cluster, link: url } = flags;
    const author = authorOf(flags);
    const { data: note, error } = noteRequest.safeParse({ text: words.join(" "), service, queue, vhost, cluster, url, author });
    const flagOf = ([key]: PropertyKey[]): string => (key === "text" ? "The text" : `--${key === "url" ? "link" : String(key)}`);
    if (error) throw new Error(error.issues.map(({ path, message }) => `${flagOf(path)} ${message}`).join("\n"));
    if (flags.url) await callApi(flags, "changes", "POST", note);
    else await withLocalStore((db) => addNote(db, { ...note, author, at: Date.now() }));
    printLines([`Noted for ${note.service ?? note.queue ?? note.cluster ?? "every queue"}: ${note.text}`]);
  });
