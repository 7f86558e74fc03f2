import type { Entry, Schema } from "@/api/types";
import { codeBox } from "@/features/approvals/CallDetails";
import { ToolRow } from "@/features/session/ToolRow";
import { plainOutput } from "@/features/session/terminal";

const lastLines = 8;

/** It is the one call that belongs to no turn. */
export const isSetup = ({ tool, turnId }: Entry) => !turnId && tool?.title === "Set up the worktree";

/** A tool's row, which while folded still shows how a set-up is getting on, or why it failed. */
export function SetupRow({ id, tool, output }: { id: number; tool: Schema<"Tool">; output: string }) {
  const tail = tool.status !== "completed" && plainOutput(output.slice(-2000)).trimEnd().split("\n").slice(-lastLines).join("\n");
  return (
    <div className="group/setup">
      <ToolRow id={id} tool={tool} output={output} />
      {tail && <pre className={`${codeBox} mt-1 mb-2 group-has-aria-expanded/setup:hidden md:ml-6`}>{tail}</pre>}
    </div>
  );
}
