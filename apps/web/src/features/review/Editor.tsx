import { useMutation } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import { api, byId, call } from "@/api/client";
import { composes } from "@/lib/keys";
import { Button } from "@/ui/Button";
import { confirmThen } from "@/ui/Dialogs";
import { Textarea } from "@/ui/Field";
import { Problem } from "@/ui/Notice";
import { useReading } from "./context";
import { type Anchor, type Draft, dropDraft, rewriteId, useDraft, writeDraft } from "./drafts";
import { type Comment, comments } from "./queries";

let opening = "";

/** Opens the box of a draft. It takes the focus this once, and not each time that it scrolls back into sight. */
export function openDraft(id: string, text: string, anchor?: Anchor) {
  opening = id;
  writeDraft(id, text, anchor);
}

export async function addComment(worktreeId: string, id: string, { text, key, anchor }: Draft) {
  const { blob: _, quote: __, ...place } = anchor ?? {};
  const params = { ...byId(worktreeId), header: { "Idempotency-Key": key } };
  comments.put(await call(api.POST("/api/worktrees/{id}/comments", { params, body: { ...place, body: text } })));
  dropDraft(id);
}

export async function rewriteComment(comment: Comment, { text }: Draft) {
  const params = { path: { id: comment.worktreeId, commentId: comment.id } };
  comments.put(await call(api.PATCH("/api/worktrees/{id}/comments/{commentId}", { params, body: { body: text } })));
  dropDraft(rewriteId(comment));
}

interface Props {
  id: string;
  label: string;
  action: string;
  /** The text that is being rewritten. */
  before?: string;
  save: (draft: Draft) => Promise<unknown>;
}

/** The box in which a comment is written or rewritten. Its text is a draft, so it is lost only on purpose. */
export function Editor({ id, label, action, before = "", save }: Props) {
  const draft = useDraft(id);
  const { selection } = useReading();
  const box = useRef<HTMLTextAreaElement>(null);
  const saving = useMutation({ mutationFn: save, onSuccess: () => selection.set({}), meta: { inline: true } });
  useEffect(() => {
    if (opening !== id || !box.current) return;
    opening = "";
    box.current.focus({ preventScroll: true });
    box.current.selectionStart = box.current.value.length;
    box.current.form?.scrollIntoView({ block: "nearest" });
  });
  // A phone's keyboard rises after the box has the focus, and would cover its buttons.
  useEffect(() => {
    const scroller = box.current?.closest("[data-diff]");
    const observer = new ResizeObserver(() => box.current?.matches(":focus") && box.current.form?.scrollIntoView({ block: "nearest" }));
    if (scroller) observer.observe(scroller);
    return () => observer.disconnect();
  }, []);
  if (!draft) return null;
  const blank = draft.text.trim() === "";
  async function discard() {
    dropDraft(id);
    selection.set({});
  }
  const cancel = () =>
    blank || draft.text === before
      ? discard()
      : confirmThen({ title: "Discard what you typed?", action: "Discard", text: "It has not been saved.", run: discard });
  return (
    <form
      className="scroll-my-14 space-y-2"
      onSubmit={(event) => {
        event.preventDefault();
        if (!blank && !saving.isPending) saving.mutate(draft);
      }}
    >
      <Textarea
        ref={box}
        aria-label={label}
        placeholder={label}
        rows={3}
        readOnly={saving.isPending}
        className="field-sizing-content max-h-72 min-h-18"
        value={draft.text}
        onChange={(event) => writeDraft(id, event.target.value)}
        onKeyDown={(event) => {
          if (composes(event)) return;
          if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) event.currentTarget.form?.requestSubmit();
          else if (event.key === "Escape") blank ? cancel() : event.currentTarget.blur();
        }}
      />
      <Problem error={saving.error} />
      {/* biome-ignore lint/a11y/noStaticElementInteractions: the box keeps the focus, so that nothing moves under a finger */}
      <div className="flex items-center justify-end gap-2" onMouseDown={(event) => event.preventDefault()}>
        <span className="min-w-0 flex-1 text-ink-faint text-xs max-md:hidden">It goes to the agent when you request changes.</span>
        <Button disabled={saving.isPending} onClick={cancel}>
          Cancel
        </Button>
        <Button type="submit" tone="primary" disabled={blank} busy={saving.isPending}>
          {action}
        </Button>
      </div>
    </form>
  );
}
