import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useRef, useState } from "react";
import { api, byId, call } from "@/api/client";
import { useSession } from "@/api/resources";
import { isEnded, type Schema } from "@/api/types";
import { draftOf, newSessionDraft } from "@/features/composer/drafts";
import { openNewSession } from "@/features/new-session/open";
import { count } from "@/lib/format";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Notice, Problem } from "@/ui/Notice";
import { toast, toastError } from "@/ui/toasts";
import { Paths } from "./Paths";
import { patiently, type Worktree } from "./queries";

const outcome = ({ name, base }: Worktree, { result, commits }: Schema<"WorktreeSync">) =>
  result === "conflicted"
    ? `“${name}” conflicts with ${base}, and was left as it was.`
    : commits > 0
      ? `Synced “${name}” with ${count(commits, "commit")} of ${base}.`
      : `“${name}” already has all of ${base}.`;

export default function SyncDialog({ worktree, onClose }: { worktree: Worktree; onClose: () => void }) {
  const navigate = useNavigate();
  const session = useSession(worktree.sessionId);
  const [key] = useState(() => crypto.randomUUID());
  // It can be closed while its request is on the way, and the result must still be seen.
  const closed = useRef(false);
  function close() {
    closed.current = true;
    onClose();
  }
  const sync = useMutation({
    meta: { inline: true },
    mutationFn: () => call(api.POST("/api/worktrees/{id}/sync", { params: byId(worktree.id), ...patiently() })),
    onSuccess(result) {
      if (result.result === "synced" && !result.notice) {
        toast(outcome(worktree, result));
        onClose();
      } else if (closed.current) toastError(`${outcome(worktree, result)} ${result.notice ?? ""}`);
    },
    onError: (error) => closed.current && toastError(error),
  });
  const begun = useRef(false);
  useEffect(() => {
    if (!begun.current) sync.mutate();
    begun.current = true;
  }, [sync.mutate]);

  const resolve = useMutation({
    meta: { inline: true },
    async mutationFn(prompt: string) {
      if (!session || (isEnded(session) && !session.resumable)) {
        const draft = draftOf(newSessionDraft);
        draft.write({ text: [draft.get().message.text, prompt].filter(Boolean).join("\n\n") });
        onClose();
        return openNewSession({ placementId: worktree.placementId, worktreeId: worktree.id });
      }
      await api.POST("/api/sessions/{id}/prompt", {
        params: { ...byId(session.id), header: { "Idempotency-Key": key } },
        body: { prompt },
      });
      onClose();
      await navigate({ to: "/sessions/$sessionId", params: { sessionId: session.id } });
    },
  });
  const { data } = sync;
  const prompt = data?.prompt;
  return (
    <Dialog
      title={`Sync from ${worktree.base}`}
      onClose={close}
      actions={
        !sync.isPending && (
          <>
            <Button onClick={close}>{prompt ? "Not now" : "Done"}</Button>
            {sync.error && (
              <Button tone="primary" onClick={() => sync.mutate()}>
                Try again
              </Button>
            )}
            {prompt && (
              <Button tone="primary" busy={resolve.isPending} onClick={() => resolve.mutate(prompt)}>
                Ask the agent to resolve it
              </Button>
            )}
          </>
        )
      }
    >
      {!sync.error && (
        <p role="status" className="wrap-anywhere text-ink-soft">
          {data ? outcome(worktree, data) : `Fetching ${worktree.base}, and merging it into ${worktree.branch}…`}
        </p>
      )}
      <Paths title="Conflicting files" paths={data?.files ?? []} />
      {data?.notice && <Notice>{data.notice}</Notice>}
      <Problem error={sync.error ?? resolve.error} />
    </Dialog>
  );
}
