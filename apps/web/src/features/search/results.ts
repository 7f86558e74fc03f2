import { keepPreviousData, useInfiniteQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { cache } from "@/api/cache";
import { api, call } from "@/api/client";
import { onChange } from "@/api/stream";
import type { Schema } from "@/api/types";
import type { TranscriptSearch } from "@/app/router";

export type Hit = Schema<"SearchHit">;

const pageSize = 30;
/** The Host reads no more than this many bytes, and a pasted log would not fit in an address. */
export const maxQuery = 1024;

export function useResults({ q = "", workspace, session, kind }: TranscriptSearch) {
  useEffect(() => onChange("session", ({ value }) => value || cache.invalidateQueries({ queryKey: ["search"] })), []);
  const query = { q: q.slice(0, maxQuery), workspaceId: workspace, sessionId: session, kind, limit: pageSize };
  return useInfiniteQuery({
    queryKey: ["search", query],
    queryFn: ({ pageParam, signal }) => call(api.GET("/api/search", { params: { query: { ...query, cursor: pageParam } }, signal })),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => page.next,
    enabled: q.trim() !== "",
    placeholderData: keepPreviousData,
    // The stream says nothing of searches, so each is made afresh, but never while its results are being read.
    staleTime: 0,
    refetchOnWindowFocus: false,
  });
}
