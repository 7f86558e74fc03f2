import { useState } from "react";
import { api, byId, call } from "@/api/client";
import type { Approval } from "@/api/types";
import { answered } from "@/features/approvals/answers";
import { CallDetails } from "@/features/approvals/CallDetails";
import { Visible } from "@/features/approvals/Visible";
import { Button } from "@/ui/Button";
import { TaskDialog } from "@/ui/Dialogs";
import { Field } from "@/ui/Field";
import { PatternInput, ScopeFields } from "./fields";
import { type Draft, kinds } from "./rules";
import { widerCommands, widerPaths } from "./widen";

const patternOf = (rule: Draft) => rule.command ?? rule.path ?? "";

/** Shows the rules that would have allowed an approval, to be widened and then saved with the answer. */
export default function AlwaysDialog({ approval, folder, onClose }: { approval: Approval; folder?: string; onClose: () => void }) {
  const exact = approval.always ?? [];
  const [patterns, setPatterns] = useState(exact.map(patternOf));
  const [scope, setScope] = useState<Pick<Draft, "workspaceId" | "nodeId">>({ workspaceId: exact[0]?.workspaceId });

  async function save() {
    // Without its pattern, a rule would allow the whole kind or workspace.
    if (patterns.some((pattern) => !pattern.trim()))
      throw new Error("A pattern is blank. Choose one of those below it, or write your own.");
    const always = exact.map((rule, i) => ({
      ...rule,
      workspaceId: undefined,
      ...scope,
      [rule.command ? "command" : "path"]: patterns[i],
    }));
    answered(await call(api.POST("/api/approvals/{id}", { params: byId(approval.id), body: { decision: "allow_once", always } })));
  }

  return (
    <TaskDialog wide title="Always allow this" action="Save and allow" run={save} onClose={onClose}>
      <CallDetails call={approval.command ? { command: approval.command, cwd: approval.cwd } : { paths: approval.paths }} folder={folder} />
      {exact.map((rule, i) => {
        const name = rule.command ? "Allow the command" : `Allow ${kinds[rule.kind ?? ""]?.toLowerCase()} at`;
        const choices = [patternOf(rule), ...(rule.command ? widerCommands(rule.command) : widerPaths(patternOf(rule)))];
        const choose = (pattern: string) => setPatterns(patterns.with(i, pattern));
        return (
          <div key={i} className="space-y-1.5">
            <Field label={exact.length > 1 ? `${i + 1}. ${name}` : name}>
              <PatternInput value={patterns[i]} onChange={choose} />
            </Field>
            <div className="flex flex-wrap gap-1">
              {choices.map((choice, n) => (
                <Button
                  key={choice}
                  tone="quiet"
                  className="max-w-full"
                  aria-pressed={choice === patterns[i]}
                  onClick={() => choose(choice)}
                >
                  <span className={n === 0 ? undefined : "truncate font-mono text-xs"}>
                    {n === 0 ? "Exactly this" : <Visible text={choice} />}
                  </span>
                </Button>
              ))}
            </div>
          </div>
        );
      })}
      <ScopeFields value={scope} onChange={setScope} />
      <p className="text-ink-faint text-xs">
        {exact.length > 1 ? "These rules are" : "This rule is"} kept in Settings, under Rules. The agent is only told to go ahead once.
      </p>
    </TaskDialog>
  );
}
