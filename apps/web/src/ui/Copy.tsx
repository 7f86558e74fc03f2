import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "./Button";
import { toastError } from "./toasts";

export function CopyButton({ label, text, className }: { label: string; text: string; className?: string }) {
  const [copied, setCopied] = useState(false);
  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      toastError("The browser refused to copy. Select the text, and copy it yourself.");
    }
  }
  return <IconButton label={copied ? "Copied" : label} icon={copied ? Check : Copy} className={className} onClick={copy} />;
}

/** A command, link or secret, shown whole and ready to copy. */
export function CopyBox({ label, text }: { label: string; text: string }) {
  return (
    <div className="flex items-start gap-1 rounded-md border bg-canvas p-1">
      <code className="min-w-0 flex-1 select-all self-center whitespace-pre-wrap wrap-anywhere px-2 py-1 text-xs leading-5">{text}</code>
      <CopyButton label={label} text={text} />
    </div>
  );
}
