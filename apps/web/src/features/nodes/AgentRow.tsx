import { ChevronRight, CircleAlert, CircleCheck, CircleX, KeyRound, LoaderCircle } from "lucide-react";
import type { Schema } from "@/api/types";
import { sentence } from "@/lib/format";
import { Badge } from "@/ui/Badge";
import { CopyBox } from "@/ui/Copy";
import { Fact, Facts } from "@/ui/Facts";
import { Prose } from "@/ui/Notice";

type Agent = Schema<"Agent">;
type AgentCheck = Schema<"AgentCheck">;

const line = "flex min-h-9 touch:min-h-11 items-center gap-2 py-1";

/** One line for an agent, which opens on all that its check found. What is wrong is always in sight. */
export function AgentRow({ agent }: { agent: Agent }) {
  const { name, check, problem } = agent;
  const heading = (
    <>
      <span className="flex min-w-0 flex-1 flex-wrap items-baseline gap-x-2">
        <span className="wrap-anywhere min-w-0 font-medium">{name}</span>
        {check?.version && <span className="wrap-anywhere min-w-0 text-ink-faint text-xs tabular-nums">{check.version}</span>}
      </span>
      <State agent={agent} />
    </>
  );
  return (
    <li aria-label={name} className="mx-4 border-t">
      {check && (check.path || check.starts) ? (
        <details className="group">
          <summary className={`${line} cursor-pointer list-none [&::-webkit-details-marker]:hidden`}>
            {heading}
            <ChevronRight className="size-3.5 text-ink-faint group-open:rotate-90" />
          </summary>
          <Found check={check} />
        </details>
      ) : (
        <div className={check ? `${line} pr-5.5` : line}>{heading}</div>
      )}
      <div className="space-y-2 pb-3 text-ink-soft empty:hidden">
        {!check && problem && (
          <p>
            {name} is missing. <Prose text={sentence(problem)} />
          </p>
        )}
        {check?.findings?.map(({ message, fix }) => (
          <div key={message} className="space-y-1.5">
            <p>
              <Prose text={message} />
            </p>
            {fix && <CopyBox label={`Copy the command for ${name}`} text={fix} />}
          </div>
        ))}
        {check?.output && <Printed name={name} text={check.output} />}
      </div>
    </li>
  );
}

function State({ agent: { available, check, checking } }: { agent: Agent }) {
  if (checking) {
    return (
      <span className="flex shrink-0 items-center gap-1 px-1.5 text-ink-soft text-xs">
        <LoaderCircle className="size-3 motion-safe:animate-spin" />
        Checking
      </span>
    );
  }
  if (!check && available) return <Badge>Found</Badge>;
  if (check?.state === "ready") {
    return check.findings?.length ? (
      <Badge icon={CircleAlert}>Ready, with a warning</Badge>
    ) : (
      <Badge color="green" icon={CircleCheck}>
        {check.signedIn === "yes" ? "Ready" : "Starts"}
      </Badge>
    );
  }
  return check?.state === "signed_out" ? (
    <Badge color="red" icon={KeyRound}>
      Signed out
    </Badge>
  ) : (
    <Badge color="red" icon={CircleX}>
      {check?.path ? "Broken" : "Not found"}
    </Badge>
  );
}

const signedIn = {
  yes: "Yes. Only a prompt would show that the login is still valid.",
  no: "No",
  unknown: "Unknown. Only a prompt would show.",
};

const abilities = [
  ["resume", "resume sessions"],
  ["list", "list its sessions"],
  ["images", "take images"],
  ["mcp", "use MCP servers"],
] as const;

function Found({ check }: { check: AgentCheck }) {
  const { features } = check;
  const can = (has: boolean) => abilities.flatMap(([key, words]) => (features?.[key] === has ? words : [])).join(", ");
  return (
    <div className="pb-3">
      <Facts>
        {check.path && (
          <Fact name="Program">
            <code className="text-xs">{check.path}</code>
          </Fact>
        )}
        <Fact name="Starts">{check.starts ? "Yes" : "No"}</Fact>
        <Fact name="Signed in">{signedIn[check.signedIn]}</Fact>
        {features && (
          <>
            <Fact name="Asks first">{features.asks ? "Yes. Fleet sees to it." : "Only if its own settings say so."}</Fact>
            {can(true) && <Fact name="Can">{sentence(can(true))}</Fact>}
            {can(false) && <Fact name="Cannot">{sentence(can(false))}</Fact>}
            {features.pickers && <Fact name="Pickers">{features.pickers.join(", ")}</Fact>}
          </>
        )}
      </Facts>
    </div>
  );
}

/** The last lines are the ones that say why, so the box opens at its end. */
function Printed({ name, text }: { name: string; text: string }) {
  return (
    <section
      aria-label={`What ${name} printed`}
      // biome-ignore lint/a11y/noNoninteractiveTabindex: it must scroll by keyboard
      tabIndex={0}
      className="flex max-h-36 flex-col-reverse overflow-y-auto rounded-md bg-sunken px-3 py-2"
    >
      <pre className="wrap-anywhere whitespace-pre-wrap text-xs leading-5">{text}</pre>
    </section>
  );
}
