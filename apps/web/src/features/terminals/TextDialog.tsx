import { Copy } from "lucide-react";
import { useEffect, useRef } from "react";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { copy } from "./terminals";

/** A terminal's text, holding still, where the system's own selection and the browser's Find work. */
export function TextDialog({ text, onClose }: { text: string; onClose: () => void }) {
  const end = useRef<HTMLDivElement>(null);
  useEffect(() => void end.current?.scrollIntoView(), []);
  return (
    <Dialog
      title="Select text"
      wide
      onClose={onClose}
      actions={
        <Button icon={Copy} onClick={() => copy(text, "Copied all the text.").then(onClose)}>
          Copy all
        </Button>
      }
    >
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0} className="wrap-anywhere mb-0 whitespace-pre-wrap text-xs leading-5">
        {text}
      </pre>
      <div ref={end} />
    </Dialog>
  );
}
