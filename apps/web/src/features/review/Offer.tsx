import { MessageSquarePlus, X } from "lucide-react";
import { Button, IconButton } from "@/ui/Button";
import { usePart, useReading } from "./context";
import { type Lines, linesLabel, type Remark } from "./remarks";

interface Props {
  path: string;
  remarks: Remark[];
  onComment: (lines: Lines) => void;
}

/** On a touch screen, what can be done with the lines that were tapped. It is beneath them all, so that none moves from under the finger. */
export function Offer({ path, remarks, onComment }: Props) {
  const { selection, select, canComment } = useReading();
  const picked = usePart(selection, (target) => (target.path === path ? target.lines : undefined));
  if (!canComment || !picked || remarks.some(({ comment, lines }) => !comment && lines && linesLabel(lines) === linesLabel(picked)))
    return null;
  return (
    <div className="sticky bottom-0 z-2 touch:flex hidden items-center gap-1 border-t bg-accent-wash p-1 pl-3 text-sm">
      <p className="min-w-0 flex-1">
        <span className="block font-medium first-letter:uppercase">{linesLabel(picked)}</span>
        <span className="block text-ink-soft text-xs">Tap another to take in more.</span>
      </p>
      <Button tone="primary" icon={MessageSquarePlus} onClick={() => onComment(picked)}>
        Comment
      </Button>
      <IconButton label="Clear the selection" icon={X} onClick={() => select({ path })} />
    </div>
  );
}
