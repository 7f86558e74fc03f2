import { Check, Pencil, Trash2 } from "lucide-react";
import { useAuth, useCan } from "@/api/auth";
import { cache } from "@/api/cache";
import { api } from "@/api/client";
import { Visible } from "@/features/approvals/Visible";
import { Markdown } from "@/features/markdown/Markdown";
import { Badge } from "@/ui/Badge";
import { confirmThen } from "@/ui/Dialogs";
import { Menu, MenuItem } from "@/ui/Menu";
import { Ago } from "@/ui/Time";
import { useReading } from "./context";
import { dropDraft, rewriteId, useDraft } from "./drafts";
import { addComment, Editor, openDraft, rewriteComment } from "./Editor";
import { type Comment, comments } from "./queries";
import { linesLabel, type Remark } from "./remarks";

const card = "max-w-3xl space-y-1.5 rounded-lg border bg-surface px-3 py-2 font-sans text-ink text-sm max-md:text-base";

/** What a remark was written on, for one that is not shown beneath it. */
function Origin({ remark: { origin, path, lines } }: { remark: Remark }) {
  if (lines || !origin.path || (path && !origin.quote)) return null;
  return (
    <figure className="wrap-anywhere overflow-hidden rounded-md border bg-canvas font-mono text-ink-soft text-xs leading-5">
      <figcaption className="px-2 py-0.5 text-ink-faint">
        <Visible text={[!path && origin.path, origin.line && linesLabel(origin)].filter(Boolean).join(", ")} />
      </figcaption>
      {origin.quote && (
        <pre className="whitespace-pre-wrap border-t px-2 py-1 [tab-size:2]">
          <Visible text={origin.quote.trimEnd()} />
        </pre>
      )}
    </figure>
  );
}

function Written({ remark, comment, place }: { remark: Remark; comment: Comment; place: string }) {
  const { canComment } = useReading();
  const own = useAuth()?.principal?.id === comment.authorId;
  const admin = useCan("admin");
  const draftId = rewriteId(comment);
  const editable = canComment && own && !comment.verdictId;
  const editing = useDraft(draftId) !== undefined && canComment;
  const params = { path: { id: comment.worktreeId, commentId: comment.id } };
  async function remove() {
    await api.DELETE("/api/worktrees/{id}/comments/{commentId}", { params });
    dropDraft(draftId);
    await cache.invalidateQueries(comments.query(comment.worktreeId));
  }
  const loss = comment.verdictId ? "The agent has been sent it, and that cannot be taken back." : "The agent will not be sent it.";
  return (
    <article aria-label={`Comment on ${place}`} data-remark={remark.id} className={card}>
      <div className="flex min-h-6 items-center gap-2 text-ink-faint text-xs">
        <div className="flex min-w-0 flex-1 flex-wrap items-center gap-x-2 gap-y-1">
          <span className="max-w-full truncate font-medium text-ink">{comment.author}</span>
          {remark.lines && remark.lines.endLine > remark.lines.line && <span>{place}</span>}
          <Ago time={comment.createdAt} />
          {comment.editedAt && <span>edited</span>}
          {comment.verdictId ? <Badge icon={Check}>Sent</Badge> : <Badge color="accent">Not sent yet</Badge>}
          {comment.outdated && !remark.lines && <Badge title="Its lines have changed since">Outdated</Badge>}
        </div>
        {canComment && (own || admin) && !editing && (
          <span className="-my-2 -mr-2">
            <Menu label="Edit or delete">
              {editable && (
                <MenuItem icon={Pencil} onSelect={() => setTimeout(() => openDraft(draftId, comment.body))}>
                  Edit
                </MenuItem>
              )}
              <MenuItem
                icon={Trash2}
                danger
                onSelect={() => confirmThen({ title: "Delete this comment?", action: "Delete", text: loss, run: remove })}
              >
                Delete…
              </MenuItem>
            </Menu>
          </span>
        )}
      </div>
      <Origin remark={remark} />
      {editing ? (
        <Editor
          id={draftId}
          label="Edit the comment"
          action="Save"
          before={comment.body}
          save={(draft) => rewriteComment(comment, draft)}
        />
      ) : (
        <Markdown text={comment.body} />
      )}
    </article>
  );
}

/** A comment, or the box in which one is being written. */
export function RemarkCard({ remark }: { remark: Remark }) {
  const { worktreeId } = useReading().changes;
  const { id, comment, origin, lines } = remark;
  const place = origin.line ? linesLabel(lines ?? origin) : origin.path ? "this file" : "the whole change";
  if (comment) return <Written remark={remark} comment={comment} place={place} />;
  return (
    <div data-remark={id} className={`${card} pt-3`}>
      <Origin remark={remark} />
      <Editor id={id} label={`Comment on ${place}`} action="Add comment" save={(draft) => addComment(worktreeId, id, draft)} />
    </div>
  );
}

export const Remarks = ({ remarks, className = "" }: { remarks: Remark[]; className?: string }) =>
  remarks.length > 0 && (
    <div className={`space-y-2 ${className}`}>
      {remarks.map((remark) => (
        <RemarkCard key={remark.id} remark={remark} />
      ))}
    </div>
  );

/** Remarks on lines that are not on screen. Each quotes its own. */
export const Adrift = ({ remarks }: { remarks: Remark[] }) => (
  <Remarks remarks={remarks.map((remark) => ({ ...remark, lines: undefined }))} className="border-t bg-canvas p-2" />
);
