import { Code } from "@/app/ui/copy";

/** A fix is text, which may end in a command to paste. */
export function Fix({ fix }: { fix: string }) {
  const [text, command] = fix.split(/(?<=run:) (rabbitmq.*)/s);
  return (
    <>
      <p className="text-soft">{text}</p>
      {command && <Code>{command}</Code>}
    </>
  );
}
