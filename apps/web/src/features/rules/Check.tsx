import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { api, call } from "@/api/client";
import { Why } from "@/features/approvals/Why";
import { Field } from "@/ui/Field";
import { Problem } from "@/ui/Notice";
import { EffectBadge } from "./EffectBadge";
import { PatternInput, ScopeFields } from "./fields";
import { type Draft, usePaused, useRulesVersion } from "./rules";

/** Says what the rules make of a command as it is typed. With a draft it is tried where the draft applies. */
export function Check({ draft, replaces }: { draft?: Draft; replaces?: string }) {
  const [text, setText] = useState("");
  const [scope, setScope] = useState<Pick<Draft, "workspaceId" | "nodeId">>({});
  const ofPath = Boolean(draft?.path && !draft.command && draft.kind !== "execute");
  const typed = usePaused(text.trim());
  const body = { rule: draft, replaces, ...scope, ...(ofPath ? { path: typed, kind: draft?.kind } : { command: typed }) };
  const version = useRulesVersion();
  const { data: ruling, error } = useQuery({
    queryKey: ["check", body, version],
    queryFn: ({ signal }) => call(api.POST("/api/rules/check", { body, signal })),
    enabled: typed !== "",
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <div className="space-y-3">
      <Field label={ofPath ? "Try a path" : "Try a command"}>
        <PatternInput
          placeholder={ofPath ? "src/main.go" : "go vet ./... && go test ./..."}
          value={text}
          onChange={setText}
          // Enter here is no wish to save the rule.
          onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
        />
      </Field>
      {!draft && text && <ScopeFields value={scope} onChange={setScope} any="None" />}
      <div role="status" aria-label="What the rules would do" className="empty:hidden">
        {typed && ruling && !error && (
          <div className="flex gap-2">
            <EffectBadge effect={ruling.effect} />
            <p className="wrap-anywhere min-w-0 text-ink-soft text-sm">
              <Why ruling={ruling} />
            </p>
          </div>
        )}
      </div>
      {typed && <Problem error={error} />}
    </div>
  );
}
