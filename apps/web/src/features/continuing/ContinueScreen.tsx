import { useQuery } from "@tanstack/react-query";
import { Link, useNavigate, useSearch } from "@tanstack/react-router";
import { CloudOff, Lock, RefreshCw, SearchX, SquareTerminal } from "lucide-react";
import { useState } from "react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { nodes } from "@/api/resources";
import type { FleetNode, Schema } from "@/api/types";
import { NoNode } from "@/features/new-session/fields";
import { openNewSession } from "@/features/new-session/open";
import { plain } from "@/features/palette/rank";
import { count, sentence } from "@/lib/format";
import { Button, buttonClass, IconButton } from "@/ui/Button";
import { Input, Select } from "@/ui/Field";
import { Empty, Notice } from "@/ui/Notice";
import { PageHeader, Section } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { AgentSessionRow } from "./AgentSessionRow";

type List = Schema<"AgentSessionList">;

const rowsAtOnce = 50;

async function readList(nodeId: string): Promise<List> {
  const all: List = { items: [] };
  do {
    const page = await call(
      api.GET("/api/nodes/{id}/agent-sessions", { params: { ...byId(nodeId), query: { limit: 1000, cursor: all.next } } }),
    );
    Object.assign(all, { items: [...all.items, ...page.items], next: page.next, unlisted: page.unlisted, leftOut: page.leftOut });
  } while (all.next);
  return all;
}

export default function ContinueScreen() {
  const { node: wanted } = useSearch({ from: "/continue" });
  const navigate = useNavigate();
  const runs = useCan("run");
  const known = useQuery(nodes.query());
  const all = known.data ?? [];
  const node = all.find(({ id }) => id === wanted) ?? all.find(({ online }) => online) ?? all[0];
  const [words, setWords] = useState("");
  // Each read starts the Node's agents, so it is made on arrival and when asked for.
  const list = useQuery({
    queryKey: ["agent-sessions", node?.id],
    queryFn: () => readList(node?.id ?? ""),
    enabled: runs && node?.online === true,
    gcTime: 0,
    retry: false,
  });
  return (
    <>
      <PageHeader title="Continue from a terminal">
        {runs && node?.online && <IconButton label="Look again" icon={RefreshCw} busy={list.isFetching} onClick={() => list.refetch()} />}
      </PageHeader>
      <div className="flex min-h-0 flex-1 flex-col overflow-y-auto">
        {!runs ? (
          <Empty icon={Lock} title="This needs an operator" text="It shows the conversations that a Node's owner has had outside Fleet.">
            <Link to="/sessions" className={buttonClass()}>
              All sessions
            </Link>
          </Empty>
        ) : !known.isSuccess ? (
          <Unread what="The Nodes" queries={[known]} />
        ) : !node ? (
          <NoNode onLeave={() => {}} />
        ) : (
          <div className="mx-auto flex w-full max-w-3xl flex-1 flex-col gap-6 px-4 py-6 md:px-6">
            <div className="flex gap-2">
              <Select
                aria-label="Node"
                className="w-36 shrink-0 md:w-52"
                value={node.id}
                onChange={(event) => navigate({ to: "/continue", search: { node: event.target.value }, replace: true })}
              >
                {all.map(({ id, name, online }) => (
                  <option key={id} value={id}>
                    {online ? name : `${name} (offline)`}
                  </option>
                ))}
              </Select>
              <Input
                type="search"
                aria-label="Filter by title, folder or agent"
                placeholder="Title, folder or agent"
                value={words}
                onChange={(event) => setWords(event.target.value)}
              />
            </div>
            {!node.online ? (
              <Empty icon={CloudOff} title={`${node.name} is offline`} text="Its agents' sessions can be listed once it is back." />
            ) : list.isSuccess ? (
              <Found key={node.id} node={node} list={list.data} words={words} />
            ) : (
              <Unread what="The agents' sessions" queries={[list]} />
            )}
          </div>
        )}
      </div>
    </>
  );
}

function Found({ node, list, words }: { node: FleetNode; list: List; words: string }) {
  const [room, setRoom] = useState(rowsAtOnce);
  const wanted = plain(words).split(/\s+/);
  const matching = list.items.filter((item) => {
    const text = plain(`${item.title ?? ""} ${item.localPath} ${item.agent} ${item.id}`);
    return wanted.every((word) => text.includes(word));
  });
  const closed = matching.filter((item) => !item.inTerminal);
  const groups = {
    "Open in a terminal": matching.filter((item) => item.inTerminal),
    "Active in the last hour": closed.slice(0, room).filter((item) => item.recent),
    Earlier: closed.slice(0, room).filter((item) => !item.recent),
  };
  return (
    <>
      {Object.entries(groups).map(
        ([title, items]) =>
          items.length > 0 && (
            <Section key={title} title={title}>
              {items.map((item) => (
                <AgentSessionRow key={`${item.agent}/${item.id}`} nodeId={node.id} item={item} />
              ))}
            </Section>
          ),
      )}
      {closed.length > room && (
        <Button className="self-center" onClick={() => setRoom(room + rowsAtOnce)}>
          Show more
        </Button>
      )}
      {list.items.length === 0 ? (
        <Empty
          icon={SquareTerminal}
          title="Nothing to continue"
          text={`Sessions begun in an agent's own CLI on ${node.name} appear here, if Fleet may work in their folder.`}
        >
          <Button onClick={() => openNewSession()}>New session</Button>
        </Empty>
      ) : (
        matching.length === 0 && <Empty icon={SearchX} title="Nothing matches" text="Try fewer words, or another Node." />
      )}
      {list.leftOut && (
        <div className="space-y-1 text-ink-faint text-xs">
          {list.leftOut.map((left) => (
            <p key={left.reason}>{`Not shown: ${count(left.count, "session")} ${left.reason}.`}</p>
          ))}
        </div>
      )}
      {list.unlisted?.map(({ agent, problem }) => (
        <Notice key={agent}>{`The sessions of ${agent} are missing. ${sentence(problem)}`}</Notice>
      ))}
    </>
  );
}
