"use client";
import { Menu, Search, X } from "lucide-react";
import { usePathname } from "next/navigation";
import { useState } from "react";
import { Button, Segmented } from "@/app/ui/controls";
import { Link } from "@/app/ui/link";
import { useSend } from "@/app/ui/live";
import { usePreferences } from "@/app/ui/preferences";
import { StateBadge } from "@/app/ui/state";
import { describeRights } from "@/lib/access/rights";
import { count } from "@/lib/text/quantities";
import { DataAge } from "./freshness";
import { Logo } from "./logo";
import { PAGES } from "./pages";
import { TeamSwitch } from "./team-switch";
import { useStatus } from "./use-status";

const THEMES = [
  { value: "auto", label: "Auto" },
  { value: "light", label: "Light" },
  { value: "dark", label: "Dark" },
] as const;
const ZONES = [
  { value: "local", label: "Local time" },
  { value: "utc", label: "UTC" },
] as const;

function Settings() {
  const { theme, zone, choose } = usePreferences();
  const { status } = useStatus();
  const signOut = useSend("DELETE", "session");
  return (
    <div className="mt-auto flex flex-col gap-2 pt-4">
      <Segmented label="Theme" value={theme} options={THEMES} onChange={(value) => choose("theme", value)} />
      <Segmented label="Time zone" value={zone} options={ZONES} onChange={(value) => choose("zone", value)} />
      {status?.user.via === "oidc" && (
        <p className="px-1 text-xs text-muted wrap-anywhere">
          {status.user.name}, {describeRights(status.user)}
        </p>
      )}
      {(status?.user.via === "password" || status?.user.via === "oidc") && <Button onClick={() => signOut.mutate()}>Sign out</Button>}
    </div>
  );
}

function Links({ onFollow }: { onFollow(): void }) {
  const path = usePathname();
  const { open, state } = useStatus();
  return (
    <nav aria-label="Pages" className="flex flex-col gap-px">
      {PAGES.map(({ href, within, label, Icon }) => (
        <Link
          key={href}
          href={href}
          onClick={onFollow}
          aria-current={(within ? path.startsWith(within) : path === href) ? "page" : undefined}
          className="flex h-10 items-center gap-2.5 rounded-md px-2 font-medium text-soft hover:bg-raised aria-[current]:bg-line/70 aria-[current]:text-ink lg:h-8"
        >
          <Icon className="size-4 text-muted" />
          <span className="flex-1">{label}</span>
          {href === "/incidents" && open > 0 && <StateBadge state={state}>{count(open)}</StateBadge>}
        </Link>
      ))}
    </nav>
  );
}

/** A column on a wide screen; on a narrow one, a bar that unfolds. */
export function Sidebar({ onJump }: { onJump(): void }) {
  const [unfolded, setUnfolded] = useState(false);
  return (
    <header className="sticky top-0 z-10 flex max-h-dvh shrink-0 flex-col overflow-y-auto border-b bg-canvas px-3 lg:h-dvh lg:w-52 lg:border-r lg:border-b-0">
      <div className="flex items-center gap-x-1 lg:flex-wrap">
        <Link href="/" className="mr-auto flex h-12 items-center gap-2 px-1 text-base font-semibold tracking-tight lg:h-14">
          <Logo /> Thump
        </Link>
        <div className="px-1 lg:absolute lg:bottom-2 lg:px-2">
          <DataAge />
        </div>
        <button
          type="button"
          onClick={onJump}
          className="flex h-10 items-center gap-2.5 rounded-md px-2 text-muted hover:text-ink lg:mb-3 lg:h-8 lg:w-full lg:border lg:bg-surface"
        >
          <Search className="size-4" />
          <span className="flex-1 text-left max-lg:sr-only">Jump to queue</span>
          <kbd className="rounded border px-1.5 font-sans text-xs max-lg:hidden">/</kbd>
        </button>
        <button
          type="button"
          aria-label="Menu"
          aria-expanded={unfolded}
          onClick={() => setUnfolded(!unfolded)}
          className="h-10 px-2 text-muted lg:hidden"
        >
          {unfolded ? <X className="size-5" /> : <Menu className="size-5" />}
        </button>
      </div>
      <div className={`flex flex-1 flex-col pb-3 lg:pb-10 ${unfolded ? "" : "max-lg:hidden"}`}>
        <TeamSwitch />
        <Links onFollow={() => setUnfolded(false)} />
        <Settings />
      </div>
    </header>
  );
}
