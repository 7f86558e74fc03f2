import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Bot, CircleDot, GitBranch, type LucideIcon, SquareTerminal } from "lucide-react";
import { ApiError, api, byId, call } from "@/api/client";
import { workspaces } from "@/api/resources";
import type { Schema, Workspace } from "@/api/types";
import { Button } from "@/ui/Button";
import { Dialog } from "@/ui/Dialog";
import { Notice, Problem } from "@/ui/Notice";
import { toast } from "@/ui/toasts";
import { useLateError } from "@/ui/useLateError";

const kinds: Record<string, [LucideIcon, (id: string) => string] | undefined> = {
  session: [Bot, (id) => `/sessions/${id}`],
  worktree: [GitBranch, (id) => `/worktrees/${id}`],
  terminal: [SquareTerminal, (id) => `/terminals/${id}`],
};

function BlockerRow({ blocker: { resource, id, name, reason }, onLeave }: { blocker: Schema<"Blocker">; onLeave: () => void }) {
  const [Icon = CircleDot, pathOf] = kinds[resource] ?? [];
  const row = "flex min-h-9 touch:min-h-11 items-center gap-2.5 rounded-md px-2 py-1.5";
  const content = (
    <>
      <Icon className="text-ink-faint" />
      <span className="min-w-0">
        <span className="block truncate font-medium">{name}</span>
        <span className="block text-ink-soft text-xs">
          This {resource} {reason}.
        </span>
      </span>
    </>
  );
  return pathOf ? (
    <Link to={pathOf(encodeURIComponent(id)) as "/sessions"} onClick={onLeave} className={`${row} hover:bg-hover`}>
      {content}
    </Link>
  ) : (
    <div className={row}>{content}</div>
  );
}

export default function ArchiveDialog({ workspace: { id, name }, onClose }: { workspace: Workspace; onClose: () => void }) {
  const lateError = useLateError();
  const archive = useMutation({
    meta: { inline: true },
    mutationFn: () => call(api.POST("/api/workspaces/{id}/archive", { params: byId(id) })),
    onError: lateError,
    onSuccess(workspace) {
      onClose();
      workspaces.put(workspace);
      toast(`Archived ${name}. Settings → Workspaces can bring it back.`);
    },
  });
  const blockers = archive.error instanceof ApiError ? archive.error.blockers : undefined;
  return (
    <Dialog
      title={`Archive ${name}?`}
      onClose={onClose}
      onSubmit={() => archive.isPending || archive.mutate()}
      actions={
        <>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" tone="primary" busy={archive.isPending}>
            {blockers ? "Try again" : "Archive"}
          </Button>
        </>
      }
    >
      <p className="text-ink-soft">It takes no new work, and leaves the tree and the pickers. Its transcripts and folders stay.</p>
      {blockers ? (
        <>
          <Notice failed>It still has live work, which must end first.</Notice>
          <ul aria-label="Live work" className="-mx-2">
            {blockers.map((blocker) => (
              <li key={blocker.id}>
                <BlockerRow blocker={blocker} onLeave={onClose} />
              </li>
            ))}
          </ul>
        </>
      ) : (
        <Problem error={archive.error} />
      )}
    </Dialog>
  );
}
