import { useMutation, useQuery } from "@tanstack/react-query";
import { count } from "@/lib/format";
import { useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { Notice, Problem } from "@/ui/Notice";
import { commentDrafts, reviewDrafts, rewriteId } from "./drafts";
import { addComment, rewriteComment } from "./Editor";
import { comments } from "./queries";

/** Comments that were typed or rewritten, and never saved, would otherwise be left behind unnoticed by a verdict. */
export function Unfinished({ worktreeId }: { worktreeId: string }) {
  const drafts = useStore(reviewDrafts);
  const written = useQuery(comments.query(worktreeId)).data ?? [];
  const saves = [
    ...commentDrafts(drafts, worktreeId).flatMap((draft) => (draft.text.trim() ? () => addComment(worktreeId, draft.id, draft) : [])),
    ...written.flatMap((comment) => {
      const draft = drafts[rewriteId(comment)];
      return draft?.text.trim() && draft.text !== comment.body && !comment.verdictId ? () => rewriteComment(comment, draft) : [];
    }),
  ];
  const saving = useMutation({
    async mutationFn() {
      for (const save of saves) await save();
    },
    meta: { inline: true },
  });
  if (saves.length === 0) return null;
  return (
    <Notice>
      <p>You have not saved what you typed in {count(saves.length, "comment")}.</p>
      <Button className="mt-2" busy={saving.isPending} onClick={() => saving.mutate()}>
        Save {saves.length === 1 ? "it" : "them"}
      </Button>
      <Problem error={saving.error} className="mt-2" />
    </Notice>
  );
}
