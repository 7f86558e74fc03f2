import { useQuery } from "@tanstack/react-query";
import { Link, useParams, useSearch } from "@tanstack/react-router";
import { CloudOff, SearchX } from "lucide-react";
import { useEffect } from "react";
import { api, byId, call, hasCode } from "@/api/client";
import { sessions } from "@/api/resources";
import { Recover } from "@/app/Recover";
import { Composer } from "@/features/composer/Composer";
import { draftOf } from "@/features/composer/drafts";
import { onDemand } from "@/lib/demand";
import { Button, buttonClass } from "@/ui/Button";
import { Empty, Loading } from "@/ui/Notice";
import { type Feed, useFeed } from "./feed";
import { PromptsButton } from "./PromptsButton";
import { SessionHeader } from "./SessionHeader";
import { SessionState } from "./SessionState";

// With the Markdown lexer it is too heavy for every first load. A link straight to a session fetches it beside the sign-in.
const transcript = onDemand(() => import("./Transcript"));
if (location.pathname.includes("/sessions/")) transcript.load();
const followingPanel = onDemand(() => import("@/features/continuing/Following"));

/** A session from the list, to which it is added if it is older than those that were loaded. */
export function useAnySession(id: string) {
  const list = useQuery({ ...sessions.query(), select: (all) => all.find((session) => session.id === id) });
  const missing = list.isSuccess && !list.data;
  const single = useQuery({
    // Each time that the list loses it, it is asked for afresh.
    queryKey: ["session", id, missing],
    queryFn: async () => sessions.put(await call(api.GET("/api/sessions/{id}", { params: byId(id) }))),
    enabled: missing,
    staleTime: 0,
    gcTime: 0,
    refetchOnWindowFocus: false,
  });
  return {
    session: list.data ?? (single.error ? undefined : single.data),
    error: list.error ?? single.error,
    retry: list.error ? list.refetch : single.refetch,
  };
}

/** Whoever sends a message wants to see what becomes of it. */
function useLatestOnSend(feed: Feed) {
  useEffect(() => {
    const draft = draftOf(feed.sessionId);
    let sending = draft.get().outbox.length;
    return draft.subscribe(() => {
      if (draft.get().outbox.length > sending) feed.show();
      sending = draft.get().outbox.length;
    });
  }, [feed]);
}

const Awaited = ({ failed }: { failed?: boolean }) => (
  <div className="flex min-h-0 flex-1 overflow-hidden">
    {failed ? (
      <Empty icon={CloudOff} title="The transcript did not load" text="Check your connection, and reload the page.">
        <Button onClick={() => location.reload()}>Reload</Button>
      </Empty>
    ) : (
      <Loading />
    )}
  </div>
);

export function SessionScreen() {
  const { sessionId } = useParams({ from: "/sessions/$sessionId" });
  const { entry } = useSearch({ from: "/sessions/$sessionId" });
  const feed = useFeed(sessionId, entry);
  const { module, failed } = transcript.useModule();
  useLatestOnSend(feed);
  const { session, error, retry } = useAnySession(sessionId);
  const following = followingPanel.useModule(session?.following === true).module;
  if (session) {
    return (
      <>
        <SessionHeader session={session}>
          <PromptsButton feed={feed} />
        </SessionHeader>
        <Recover>{module ? <module.Transcript feed={feed} /> : <Awaited failed={failed} />}</Recover>
        {module && <module.ContextNote session={session} />}
        <SessionState session={session} feed={feed} />
        {session.following ? <Recover>{following && <following.default session={session} />}</Recover> : <Composer session={session} />}
      </>
    );
  }
  if (!error) return <Loading />;
  const all = (
    <Link to="/sessions" className={buttonClass()}>
      All sessions
    </Link>
  );
  return hasCode(error, "not_found") ? (
    <Empty icon={SearchX} title="There is no such session" text="It has been dismissed, or the address has a mistake.">
      {all}
    </Empty>
  ) : (
    <Empty icon={CloudOff} title="The session did not load" text={error.message}>
      <Button tone="primary" onClick={() => retry()}>
        Try again
      </Button>
      {all}
    </Empty>
  );
}
