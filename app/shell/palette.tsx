"use client";
import { Command } from "cmdk";
import { useRouter } from "next/navigation";
import { useState } from "react";
import type { QueueList } from "@/app/api/v1/queues/item";
import { Dialog } from "@/app/ui/dialog";
import { useLive } from "@/app/ui/live";
import { StateIcon } from "@/app/ui/state";
import { queuePath } from "@/lib/text/links";
import { PAGES } from "./pages";

const ITEM = "flex min-h-11 cursor-pointer items-center gap-2.5 rounded-md px-2 py-1 sm:min-h-9 data-[selected=true]:bg-raised";

export function Palette({ onClose }: { onClose(): void }) {
  const router = useRouter();
  const [search, setSearch] = useState("");
  const [picked, setPicked] = useState("");
  const found = useLive<QueueList>("queues", { search, limit: 8 });
  const looking = found.isPending || found.isPlaceholderData;
  const queues = found.data?.items ?? [];
  const pages = search ? PAGES.filter(({ label }) => label.toLowerCase().startsWith(search.trim().toLowerCase())) : [];
  const targets: string[] = [...queues.map(queuePath), ...pages.map(({ href }) => href)];

  function go(href: string) {
    onClose();
    router.push(href);
  }
  // Enter may come before the answer to the last keystroke does, when the list is still an older one.
  const choose = (href: string) =>
    go(found.isPlaceholderData && href.startsWith("/queue?") ? `/queues?${new URLSearchParams({ search })}` : href);

  return (
    <Dialog title="Jump to a queue or page" onClose={onClose}>
      <Command
        label="Queue or page"
        shouldFilter={false}
        vimBindings={false}
        value={targets.includes(picked) ? picked : (targets[0] ?? "")}
        onValueChange={setPicked}
      >
        <Command.Input
          value={search}
          onValueChange={setSearch}
          maxLength={255}
          placeholder="Part of a name"
          className="control mb-2 w-full"
        />
        <Command.List aria-busy={looking}>
          {queues.map((queue) => (
            <Command.Item key={queuePath(queue)} value={queuePath(queue)} onSelect={choose} className={ITEM}>
              <StateIcon state={queue.state} />
              <span className="min-w-0 flex-1 font-medium wrap-anywhere">{queue.name}</span>
              <span className="max-w-1/3 text-right text-xs text-muted wrap-anywhere">
                {queue.cluster} · {queue.vhost}
              </span>
            </Command.Item>
          ))}
          {pages.map(({ href, label, Icon }) => (
            <Command.Item key={href} value={href} onSelect={choose} className={ITEM}>
              <Icon className="size-4 text-muted" /> {label}
            </Command.Item>
          ))}
        </Command.List>
        {targets.length === 0 && (
          <p className="p-4 text-center text-muted">{found.error?.message ?? (looking ? "Looking…" : "No queue has that in its name.")}</p>
        )}
      </Command>
    </Dialog>
  );
}
