"use client";
import { useMutation } from "@tanstack/react-query";
import { Check, Copy } from "lucide-react";
import { Button } from "./controls";

function CopyButton({ text }: { text: string }) {
  // Browsers offer no clipboard on plain HTTP, except on loopback.
  const copy = useMutation({ mutationFn: async () => navigator.clipboard.writeText(text) });
  return (
    <Button onClick={() => copy.mutate()} onBlur={copy.reset}>
      {copy.isSuccess ? <Check /> : <Copy />}
      {copy.isError ? "Select it to copy" : copy.isSuccess ? "Copied" : "Copy"}
    </Button>
  );
}

/** A command or snippet to take away. */
export function Code({ children }: { children: string }) {
  return (
    <div className="flex gap-x-3 gap-y-1 rounded-md border bg-canvas p-1.5 max-sm:flex-col-reverse sm:items-start">
      <pre className="min-w-0 flex-1 px-1.5 py-1 font-mono text-xs/5 whitespace-pre-wrap text-ink wrap-anywhere sm:self-center">
        {children}
      </pre>
      <CopyButton text={children} />
    </div>
  );
}
