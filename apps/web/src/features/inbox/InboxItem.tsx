import { Link } from "@tanstack/react-router";
import { CircleAlert } from "lucide-react";
import { useId } from "react";
import { useNode, useQuestion, useSession, useWorkspace } from "@/api/resources";
import { type Approval, type Signal, sessionLabel } from "@/api/types";
import { ApprovalCard } from "@/features/approvals/ApprovalCard";
import { QuestionCard } from "@/features/questions/QuestionCard";
import { steady } from "@/lib/steady";
import { Prose } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { DismissButton, gistOf } from "./signals";

const link = "-my-3 block truncate py-3 hover:underline -outline-offset-8";

/** One signal, under the name of the session or Node that it is about. */
export function InboxItem({ signal, approval }: { signal: Signal; approval?: Approval }) {
  const { sessionId, nodeId } = signal;
  const session = useSession(sessionId);
  const workspace = useWorkspace(session?.workspaceId);
  const node = useNode(nodeId);
  const question = useQuestion(signal.questionId);
  const asked = approval ?? question;
  const titleId = useId();
  return (
    <article aria-labelledby={titleId} tabIndex={-1} className="scroll-my-8 space-y-2 rounded-md outline-offset-8">
      <div className="flex items-center gap-2">
        <h2 id={titleId} className="min-w-0 font-semibold">
          {sessionId ? (
            <Link to="/sessions/$sessionId" params={{ sessionId }} search={{ entry: asked?.entryId }} className={link}>
              {session ? sessionLabel(session) : "A session"}
            </Link>
          ) : nodeId ? (
            <Link to="/settings/{-$section}" params={{ section: "nodes" }} className={link}>
              {node?.name ?? "A Node"}
            </Link>
          ) : (
            "The Host"
          )}
        </h2>
        <span className="min-w-16 flex-1 truncate text-ink-faint text-sm">{sessionId ? workspace?.name : nodeId && "Node"}</span>
        <Ago time={signal.createdAt} className="shrink-0 text-ink-faint text-xs" />
      </div>
      {asked ? (
        <div key={asked.id} {...steady}>
          {approval ? <ApprovalCard approval={approval} /> : question && <QuestionCard question={question} />}
        </div>
      ) : (
        <div className="flex items-center gap-2 rounded-lg border py-2 pr-2 pl-3">
          <CircleAlert className="text-attention" />
          <p className="min-w-0 flex-1 py-1.5 text-ink-soft">
            <Prose text={gistOf(signal)} />
          </p>
          <DismissButton signal={signal} />
        </div>
      )}
    </article>
  );
}
