import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { composes } from "@/lib/keys";
import { Dialog } from "@/ui/Dialog";
import { Input } from "@/ui/Field";
import { Problem } from "@/ui/Notice";
import { filesAt, type Root } from "./root";
import { useMatches } from "./useMatches";

export function GoToFile({ root, session, onClose }: { root: Root; session?: string; onClose: () => void }) {
  const navigate = useNavigate();
  const [text, setText] = useState("");
  // As a compiler prints it: main.go:12:5.
  const [, query = "", line] = /^(.*?)(?::(\d*)(?::\d*)*)?$/s.exec(text.trim()) ?? [];
  const { found, waiting, list, press, aria } = useMatches(root, {
    query,
    onPick({ path }) {
      onClose();
      navigate(filesAt(root, { path, line: line || undefined, session }));
    },
  });
  return (
    <Dialog wide title="Go to file" onClose={onClose}>
      <Input
        data-autofocus
        aria-label="Name"
        {...aria}
        placeholder="A few letters of its path, and :12 for a line"
        autoCapitalize="none"
        autoComplete="off"
        spellCheck={false}
        maxLength={200}
        value={text}
        onChange={({ target }) => setText(target.value)}
        onKeyDown={(event) => !composes(event) && press(event.key, event.key === "Enter") && event.preventDefault()}
      />
      <div className="flex h-[min(22rem,var(--viewport-height,100dvh)*0.45)] flex-col gap-2">
        <Problem error={found.error} />
        {list("-mx-2 min-h-0 overflow-y-auto")}
        <p role="status" className="text-ink-faint text-sm empty:hidden">
          {found.data?.truncated
            ? "This folder is too large to search whole, so its deepest parts are left out."
            : found.data?.items.length === 0 && !waiting && "Nothing matches. What git ignores is left out."}
        </p>
      </div>
    </Dialog>
  );
}
