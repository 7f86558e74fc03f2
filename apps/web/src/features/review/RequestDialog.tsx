import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, byId, call } from "@/api/client";
import { useSession } from "@/api/resources";
import { sessionLabel } from "@/api/types";
import { Visible } from "@/features/approvals/Visible";
import { patiently } from "@/features/worktrees/queries";
import { openDialog, TaskDialog } from "@/ui/Dialogs";
import { Field, Textarea } from "@/ui/Field";
import { type Subject, useKept } from "./decisions";
import { Failed } from "./Failed";
import { comments } from "./queries";
import { Unfinished } from "./Unfinished";

const typingMs = 300;

function RequestDialog({ subject, onClose }: { subject: Subject; onClose: () => void }) {
  const { worktree, revision } = subject;
  const params = byId(worktree.id);
  const note = useKept(subject, "request");
  const [typed, setTyped] = useState(note.text);
  useEffect(() => {
    const timer = setTimeout(() => setTyped(note.text), typingMs);
    return () => clearTimeout(timer);
  }, [note.text]);
  const unsent = useQuery(comments.query(worktree.id)).data?.filter(({ verdictId }) => !verdictId) ?? [];
  const wanted = unsent.length > 0 || typed !== undefined;
  const preview = useQuery({
    queryKey: ["review", worktree.id, "preview", revision, typed, unsent.map(({ id, rev }) => [id, rev])],
    queryFn: () => call(api.POST("/api/worktrees/{id}/request-changes/preview", { params, body: { revision, note: typed } })),
    enabled: wanted,
    placeholderData: (earlier) => earlier,
    gcTime: 0,
  });
  const session = useSession(preview.data?.sessionId);
  async function run() {
    await api.POST("/api/worktrees/{id}/request-changes", {
      params: { ...params, header: note.header },
      body: { revision, note: note.text },
      ...patiently(),
    });
    note.drop();
    subject.announce();
  }
  const to = !preview.data?.sessionId ? "a new session" : session ? `“${sessionLabel(session)}”` : "its session";
  return (
    <TaskDialog wide title="Request changes" action="Send to the agent" run={run} onClose={onClose}>
      <Field label={unsent.length > 0 ? "Note (optional)" : "What should change?"}>
        <Textarea rows={3} required={unsent.length === 0} className="field-sizing-content max-h-56 min-h-18" {...note.field} />
      </Field>
      <Unfinished worktreeId={worktree.id} />
      <Failed what="The prompt" query={preview} />
      {wanted && preview.data && (
        <figure className="space-y-1.5">
          <figcaption className="wrap-anywhere font-medium">This goes to {to}</figcaption>
          <pre className="wrap-anywhere whitespace-pre-wrap rounded-md border bg-canvas px-3 py-2 text-xs leading-5 [tab-size:2]">
            <Visible text={preview.data.prompt} />
          </pre>
        </figure>
      )}
    </TaskDialog>
  );
}

export const askForChanges = (subject: Subject) => openDialog((close) => <RequestDialog subject={subject} onClose={close} />);
