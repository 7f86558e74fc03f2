import { useId } from "react";
import { Field, Input, Select, Switch } from "@/ui/Field";
import { Notice } from "@/ui/Notice";
import type { Choices } from "./plan";
import type { Start } from "./useStart";

export function WorktreeFields({ form: { where, choose, plan } }: { form: Start }) {
  const listId = useId();
  const { value, existing, worktree, branches, setup, problem } = where;
  if (!where.applies) return null;
  const change = (choices: Choices) => choose(where.changed(choices));
  const forbidden = plan.node?.limits.noTerminals;
  const live = worktree?.liveSessions ? " Another session is live in it." : "";
  return (
    <>
      <div className="grid grid-cols-2 gap-3 md:grid-cols-[4fr_3fr_3fr]">
        <Field
          label="Work in"
          className={value === "new" ? undefined : worktree ? "col-span-full" : "max-md:col-span-full"}
          hint={worktree && <span className="wrap-anywhere">{`On ${worktree.branch}, from ${worktree.base}.${live}`}</span>}
        >
          <Select value={value} onChange={(event) => change({ worktree: event.target.value })}>
            <option value="">The folder itself</option>
            <option value="new">A new worktree</option>
            {value && value !== "new" && !worktree && <option value={value}>…</option>}
            {existing.length > 0 && (
              <optgroup label="Existing worktrees">
                {existing
                  .toSorted((a, b) => Date.parse(b.createdAt) - Date.parse(a.createdAt))
                  .map(({ id, name }) => (
                    <option key={id} value={id}>
                      {name}
                    </option>
                  ))}
              </optgroup>
            )}
          </Select>
        </Field>
        {value === "new" && (
          // Typed, with suggestions: a branch that was pushed a moment ago is in no list until it has been fetched.
          <Field label="Base branch" className="md:col-span-2">
            <Input
              list={listId}
              autoCapitalize="none"
              autoComplete="off"
              spellCheck={false}
              placeholder={branches.data?.default ?? "The default"}
              value={where.base}
              onChange={(event) => change({ base: event.target.value.trim() })}
            />
            <datalist id={listId}>
              {branches.data?.items.map(({ name }) => (
                <option key={name} value={name} />
              ))}
            </datalist>
          </Field>
        )}
      </div>
      {problem ? (
        <Notice failed>{problem}</Notice>
      ) : (
        setup && (
          <Switch
            label="Run the set-up command"
            hint={
              forbidden ? (
                `The owner of ${plan.node?.name} does not allow it.`
              ) : (
                <code className="line-clamp-3 whitespace-pre-line break-all">{setup}</code>
              )
            }
            checked={!where.skipSetup}
            disabled={forbidden}
            onChange={(on) => change({ setup: on ? "" : "off" })}
          />
        )
      )}
    </>
  );
}
