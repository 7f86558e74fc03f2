import { type RefObject, useEffect, useEffectEvent, useLayoutEffect, useState } from "react";
import type { DraftStore } from "@/features/composer/drafts";
import { mentionOf, restOfMention, type Typed, typedAt } from "./mention";
import type { Root } from "./root";
import { type Match, useMatches } from "./useMatches";

interface Props {
  root: Root;
  box: RefObject<HTMLTextAreaElement | null>;
  draft: DraftStore;
  text: string;
}

/** Completes an @ in a text box with the files of a root. It listens to the box itself, so that none of this is in the first load. */
export default function Mentions({ text, ...props }: Props) {
  const { box } = props;
  const [caret, setCaret] = useState<number>();
  const [dismissed, setDismissed] = useState<number>();
  const follow = useEffectEvent(() => {
    const field = box.current;
    setCaret(field && field === document.activeElement && field.selectionStart === field.selectionEnd ? field.selectionEnd : undefined);
  });
  useLayoutEffect(() => follow());
  useEffect(() => {
    const stop = new AbortController();
    for (const type of ["selectionchange", "focusin", "focusout"]) document.addEventListener(type, () => follow(), stop);
    return () => stop.abort();
  }, []);

  const typed = caret === undefined ? undefined : typedAt(text, caret);
  if (dismissed !== undefined && caret !== undefined && dismissed !== typed?.start) setDismissed(undefined);
  return (
    typed && dismissed === undefined && <List key={typed.start} {...props} typed={typed} onDismiss={() => setDismissed(typed.start)} />
  );
}

const float = "absolute inset-x-0 bottom-full z-20 mb-2 rounded-xl border bg-surface shadow-float";

function List({ root, box, draft, typed, onDismiss }: Omit<Props, "text"> & { typed: Typed; onDismiss: () => void }) {
  function onPick({ path, type }: Match, key?: string) {
    const field = box.current;
    if (!field) return;
    // Tab goes into a folder, as in a shell.
    const open = type === "folder" && key === "Tab";
    const replaced = restOfMention(field.value.slice(field.selectionEnd), path).length;
    field.setRangeText(mentionOf(path, type === "folder", open) + (open ? "" : " "), typed.start, field.selectionEnd + replaced, "end");
    draft.write({ text: field.value });
  }
  const { found, list, press, aria } = useMatches(root, { ...typed, onPick });

  const onKey = useEffectEvent((event: KeyboardEvent) => {
    if (event.isComposing || event.keyCode === 229 || event.shiftKey || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Escape" && (aria || found.error)) onDismiss();
    else if (!press(event.key, event.key === "Enter" || event.key === "Tab")) return;
    event.preventDefault();
  });
  useLayoutEffect(() => {
    const stop = new AbortController();
    box.current?.addEventListener("keydown", (event) => onKey(event), stop);
    return () => stop.abort();
  }, [box]);
  useLayoutEffect(() => {
    const field = box.current;
    for (const [name, value] of Object.entries(aria ?? {})) field?.setAttribute(name, value);
    return () => {
      for (const name of Object.keys(aria ?? {})) field?.removeAttribute(name);
    };
  });

  return found.error ? (
    <p role="status" className={`${float} wrap-anywhere px-3 py-2 text-ink-soft text-sm`}>
      Files cannot be completed. {found.error.message}
    </p>
  ) : (
    list(`${float} max-h-[min(18rem,var(--viewport-height,100dvh)*0.4)] scroll-py-1 overflow-y-auto p-1 in-[dialog]:max-h-36`)
  );
}
