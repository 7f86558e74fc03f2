import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { cache } from "@/api/cache";
import { api, byId, call } from "@/api/client";
import { onChange } from "@/api/stream";
import type { Turn } from "@/api/types";
import { sentence } from "@/lib/format";

/** A session's summary, which is read again as each turn ends, and the means to have its agent write one. */
export function useSummary(sessionId: string) {
  const params = byId(sessionId);
  const queryKey = ["summary", sessionId];
  const read = useQuery({ queryKey, queryFn: () => call(api.GET("/api/sessions/{id}/summary", { params })), gcTime: 0, staleTime: 0 });
  const [lastEnded, setLastEnded] = useState<Turn>();
  const reread = async () => {
    await cache.cancelQueries({ queryKey });
    await cache.invalidateQueries({ queryKey });
  };
  useEffect(
    () =>
      onChange("turn", ({ value: turn }) => {
        if (turn?.sessionId !== sessionId || turn.status === "queued" || turn.status === "running") return;
        setLastEnded(turn);
        void reread();
      }),
    [sessionId],
  );

  const asking = useMutation({
    meta: { inline: true },
    mutationFn: () => call(api.POST("/api/sessions/{id}/summarize", { params, body: {} })),
    onSettled: reread,
  });
  const writing = read.data?.writing;
  const cancelling = useMutation({
    mutationFn: (turnId: string) => call(api.POST("/api/sessions/{id}/cancel", { params, body: { turnId } })),
    onSettled: reread,
  });

  function failure(): unknown {
    if (asking.error) return asking.error;
    if (!lastEnded || lastEnded.turnId !== asking.data?.turnId || read.isFetching || read.data?.kind === "agent") return undefined;
    if (lastEnded.status === "cancelled" || lastEnded.status === "withdrawn") return undefined;
    return `The agent wrote no summary. ${lastEnded.error ? `${sentence(lastEnded.error)} ` : ""}The one from the transcript needs no agent.`;
  }
  return { read, writing, asking, cancelling, failure: failure() };
}

export type SummaryState = ReturnType<typeof useSummary>;
