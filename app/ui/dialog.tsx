"use client";
import { Close, Content, Overlay, Root, Title } from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { type ReactNode, useState } from "react";

/** Open for as long as it is rendered. */
export function Dialog({ title, onClose, children }: { title: string; onClose(): void; children: ReactNode }) {
  const [opener] = useState(() => document.activeElement as HTMLElement | null);
  return (
    <Root open onOpenChange={onClose}>
      <Overlay className="fixed inset-0 z-20 overflow-y-auto bg-scrim p-3 sm:pt-[12vh]">
        <Content
          aria-describedby={undefined}
          onCloseAutoFocus={() => opener?.focus()}
          className="relative mx-auto max-w-xl rounded-xl border border-edge bg-surface p-4 shadow-2xl outline-none"
        >
          <Title className="mb-3 pr-8 text-base font-semibold">{title}</Title>
          {children}
          <Close aria-label="Close" className="absolute top-1 right-1 rounded-md p-3.5 text-muted hover:text-ink">
            <X className="size-4" />
          </Close>
        </Content>
      </Overlay>
    </Root>
  );
}
