"use client";
import dynamic from "next/dynamic";
import { usePathname } from "next/navigation";
import { type ReactNode, useEffect, useState } from "react";
import { forgetAuthor } from "@/app/silences/author";
import { Stale } from "@/app/ui/state";
import { StaleBanner } from "./freshness";
import { useKeys } from "./keys";
import { Sidebar } from "./sidebar";
import { TabIcon } from "./tab";
import { useStatus } from "./use-status";

const Palette = dynamic(async () => (await import("./palette")).Palette, { ssr: false });

function SignedIn({ children }: { children: ReactNode }) {
  const { state, stale } = useStatus();
  const [jumping, setJumping] = useState(false);
  useKeys(() => setJumping(true));
  return (
    <div className="lg:flex">
      <TabIcon state={state} />
      <a href="#main" className="fixed top-2 left-2 z-20 rounded-md border bg-surface px-3 py-2 not-focus:sr-only">
        Skip to content
      </a>
      <Sidebar onJump={() => setJumping(true)} />
      <main id="main" className="mx-auto flex max-w-[96rem] min-w-0 flex-1 flex-col gap-4 p-3 pb-12 sm:p-6 lg:px-8">
        <StaleBanner />
        <Stale when={stale !== null}>{children}</Stale>
      </main>
      <Stale when={stale !== null}>{jumping && <Palette onClose={() => setJumping(false)} />}</Stale>
    </div>
  );
}

export function Shell({ children }: { children: ReactNode }) {
  const signingIn = usePathname() === "/sign-in";
  useEffect(() => (signingIn ? forgetAuthor() : undefined), [signingIn]);
  return signingIn ? children : <SignedIn>{children}</SignedIn>;
}
