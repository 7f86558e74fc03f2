import { useMutation, useQuery } from "@tanstack/react-query";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { sessions, useSessions } from "@/api/resources";
import { isEnded, type Session, sessionLabel } from "@/api/types";
import { SessionStatus } from "@/features/sessions/SessionStatus";
import { count } from "@/lib/format";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Notice, Problem } from "@/ui/Notice";
import { toast } from "@/ui/toasts";
import { Unread } from "@/ui/Unread";
import { useLateError } from "@/ui/useLateError";
import { Paths } from "./Paths";
import { patiently, type Worktree, worktrees } from "./queries";

function LiveSession({ session }: { session: Session }) {
  const stop = useMutation({
    mutationFn: () => call(api.POST("/api/sessions/{id}/stop", { params: byId(session.id) })).then(sessions.put),
  });
  return (
    <li className="flex items-center gap-3">
      <span className="min-w-0 flex-1 truncate font-medium">{sessionLabel(session)}</span>
      <SessionStatus session={session} />
      <Button aria-label={`Stop ${sessionLabel(session)}`} busy={stop.isPending} disabled={session.stopping} onClick={() => stop.mutate()}>
        Stop
      </Button>
    </li>
  );
}

export default function ArchiveDialog({ worktree: { id, name, base }, onClose }: { worktree: Worktree; onClose: () => void }) {
  const approves = useCan("approve");
  const live = useSessions()?.filter((session) => session.worktreeId === id && !isEnded(session)) ?? [];
  const read = useQuery({
    queryKey: ["archive-preview", id, live.length],
    queryFn: () => call(api.GET("/api/worktrees/{id}/archive", { params: byId(id) })),
    gcTime: 0,
  });
  const preview = read.data;
  const lateError = useLateError();
  const archive = useMutation({
    meta: { inline: true },
    mutationFn: (force: boolean) => call(api.POST("/api/worktrees/{id}/archive", { params: byId(id), body: { force }, ...patiently() })),
    onSuccess({ worktree, savedRef }) {
      onClose();
      worktrees.put(worktree);
      toast(savedRef ? `Archived “${name}”. Its work is saved, and Restore brings it back.` : `Archived “${name}”.`);
      if (worktree.notice) toast(worktree.notice);
    },
    onError(error) {
      lateError(error);
      void read.refetch();
    },
  });
  const force = preview?.needsForce ?? false;
  const ready = preview?.blockers.length === 0 && (approves || !force);
  return (
    <Dialog
      title={`Archive ${name}?`}
      onClose={onClose}
      onSubmit={() => ready && !archive.isPending && archive.mutate(force)}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone={force ? "danger" : "primary"} disabled={!ready} busy={archive.isPending}>
            {force ? "Save and archive" : "Archive"}
          </Button>
        </>
      }
    >
      {preview ? (
        <>
          {preview.blockers.map((text) => (
            <Notice key={text}>{text}</Notice>
          ))}
          {live.length > 0 && (
            <ul aria-label="Live sessions" className="space-y-1">
              {live.map((session) => (
                <LiveSession key={session.id} session={session} />
              ))}
            </ul>
          )}
          <p className="wrap-anywhere text-ink-soft">
            Its folder is removed.{" "}
            {force
              ? `It has work that is not in ${base}${preview.unmerged > 0 ? `, including ${count(preview.unmerged, "commit")}` : ""}. That is first saved under a git ref, from which Restore brings it back.`
              : `It has no work that ${base} lacks.`}
            {force && !approves && " That needs someone who may approve."}
          </p>
          <Paths title="Uncommitted files, which are saved" {...preview.uncommitted} />
          <Paths title="Repositories inside it, which are saved" {...preview.nested} />
          <Paths title="Ignored and copied files, which are lost" {...preview.ignored} />
        </>
      ) : (
        <Unread what="The list of what would go" queries={[read]} />
      )}
      <Problem error={archive.error} />
    </Dialog>
  );
}
