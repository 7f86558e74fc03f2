import { useQuery } from "@tanstack/react-query";
import { Pencil, Plus, Scale, Trash2 } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { useNodes, useWorkspaces } from "@/api/resources";
import { Visible } from "@/features/approvals/Visible";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { confirmThen, openDialog } from "@/ui/Dialogs";
import { Input } from "@/ui/Field";
import { Empty } from "@/ui/Notice";
import { Section } from "@/ui/Page";
import { Ago } from "@/ui/Time";
import { Unread } from "@/ui/Unread";
import { Check } from "./Check";
import { EffectBadge, effects } from "./EffectBadge";
import { RuleDialog } from "./RuleDialog";
import { kinds, type Rule, rules } from "./rules";
import { Trials } from "./Trials";

const edit = (rule?: Rule) => openDialog((close) => <RuleDialog rule={rule} onClose={close} />);

const shownAtOnce = 50;
const precedence = ["deny", "ask", "allow"];

/** What a rule is about, as words and the patterns among them. */
function subjectOf({ kind, command, path }: Rule): [words: string, ...patterns: string[]] {
  const what = kinds[kind ?? ""] ?? "Anything";
  if (command) return path ? ["", command, path] : ["", command];
  return path ? [`${what} at`, path] : [kind ? `All ${what.toLowerCase()}` : "Everything"];
}

const textOf = (rule: Rule) => `${effects[rule.effect].name} ${subjectOf(rule).join(" ").trim()}`;

export function RulesSection() {
  const query = useQuery(rules.query());
  const may = useCan("approve");
  const [filter, setFilter] = useState("");
  const all = query.data ?? [];
  const found = all
    .filter((rule) => textOf(rule).toLowerCase().includes(filter.trim().toLowerCase()))
    .sort((a, b) => precedence.indexOf(a.effect) - precedence.indexOf(b.effect) || textOf(a).localeCompare(textOf(b)));
  const add = may && (
    <Button icon={Plus} tone={all.length > 0 ? "plain" : "primary"} onClick={() => edit()}>
      New rule
    </Button>
  );
  return (
    <>
      <Section
        title="Saved rules"
        hint="Deny beats ask, which beats allow. None applies to a YOLO session, whose agent does not ask."
        action={all.length > 0 && add}
      >
        {!query.data || query.error ? (
          <Unread what="The rules" queries={[query]} />
        ) : all.length === 0 ? (
          <Empty
            icon={Scale}
            title="No rules yet"
            text="A rule answers for you: allow `go test *`, or deny all of `~/.ssh/**`. Until then, agents ask each time."
          >
            {add}
          </Empty>
        ) : (
          <>
            {(all.length > 10 || filter) && (
              <div>
                <Input
                  type="search"
                  aria-label="Filter the rules"
                  placeholder="Filter"
                  value={filter}
                  onChange={(event) => setFilter(event.target.value)}
                />
              </div>
            )}
            {found.slice(0, shownAtOnce).map((rule) => (
              <RuleRow key={rule.id} rule={rule} may={may} />
            ))}
            {found.length === 0 && <p className="text-ink-faint">No rule has those words.</p>}
            {found.length > shownAtOnce && <p className="text-ink-faint">And {found.length - shownAtOnce} more. Filter to find them.</p>}
          </>
        )}
      </Section>
      <Section title="Try them" hint="What these rules would do. Nothing here is run or saved.">
        <Check />
        <div className="space-y-3">
          <h3 className="font-medium">Past approvals</h3>
          <Trials />
        </div>
      </Section>
    </>
  );
}

function RuleRow({ rule, may }: { rule: Rule; may: boolean }) {
  const [words, ...patterns] = subjectOf(rule);
  const [workspaces, nodes] = [useWorkspaces(), useNodes()];
  const workspace = workspaces?.find(({ id }) => id === rule.workspaceId);
  const node = nodes?.find(({ id }) => id === rule.nodeId);
  const gone = (rule.workspaceId && workspaces && !workspace && "workspace") || (rule.nodeId && nodes && !node && "Node");
  const where = [workspace && `In ${workspace.name}`, node && `On ${node.name}`, !rule.workspaceId && !rule.nodeId && "Everywhere"];
  const remove = () =>
    confirmThen({
      title: "Delete this rule?",
      text: `“${textOf(rule)}” stops applying at once.${rule.effect === "allow" ? "" : " Whatever it held back and another rule allows will then run unasked."}`,
      action: "Delete",
      run: () => call(api.DELETE("/api/rules/{id}", { params: byId(rule.id) })),
    });
  return (
    // biome-ignore lint/a11y/useSemanticElements: it is not a form, and the name tells one row's buttons from another's
    <div role="group" aria-label={textOf(rule)} className="flex items-start gap-2 py-2.5! pr-2!">
      <EffectBadge effect={rule.effect} />
      <div className="wrap-anywhere min-w-0 flex-1">
        <p className="line-clamp-4 leading-5">
          {words}
          {patterns.map((pattern, i) => (
            <span key={i}>
              {i > 0 ? " naming " : " "}
              <code className="text-sm">
                <Visible text={pattern} />
              </code>
            </span>
          ))}
        </p>
        <p className="text-ink-faint text-xs leading-5">
          {[...where, `Added by ${rule.createdBy}`].filter(Boolean).join(" · ")} <Ago time={rule.createdAt} />
        </p>
        {gone && <Badge color="red">Unused: its {gone} is gone</Badge>}
      </div>
      {may && (
        <div className="flex self-center">
          <IconButton label="Edit" icon={Pencil} onClick={() => edit(rule)} />
          <IconButton label="Delete" icon={Trash2} onClick={remove} />
        </div>
      )}
    </div>
  );
}
