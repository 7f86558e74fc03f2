import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { cache } from "@/api/cache";
import { api, byId, call, hasCode } from "@/api/client";
import { approvals } from "@/api/resources";
import { onChange } from "@/api/stream";
import type { Approval } from "@/api/types";
import { createStore, useStore } from "@/lib/store";

export const isOpen = (approval: Approval) => approval.status === "pending" && !approval.decision;

const keyOf = (id: string) => ["approval", id];

function remember(approval: Approval) {
  const key = keyOf(approval.id);
  if (cache.getQueryState(key)) cache.setQueryData<Approval>(key, (held) => (held && !isOpen(held) && isOpen(approval) ? held : approval));
}
onChange("approval", ({ value }) => value && remember(value));

/** An approval as it stands. A transcript's copy reads as pending until the agent is told, which waits for an offline Node. */
export function useLatest(approval: Approval): Approval {
  const { id } = approval;
  const listed = useQuery({ ...approvals.query(), select: (open) => open.some((other) => other.id === id) }).data;
  const { data } = useQuery({
    queryKey: keyOf(id),
    queryFn: () => call(api.GET("/api/approvals/{id}", { params: byId(id) })),
    enabled: isOpen(approval) && listed === false,
    gcTime: 0,
  });
  return approval.status === "pending" && data && !isOpen(data) ? data : approval;
}

/** Longer than the gap in a double click. */
const settleMs = 500;

/** An answer takes its card away, and another slides under the pointer. */
const sliding = createStore(false);
let slideTimer: ReturnType<typeof setTimeout> | undefined;

export function slide() {
  sliding.set(true);
  clearTimeout(slideTimer);
  slideTimer = setTimeout(() => sliding.set(false), settleMs);
}

/** Whether a click on a card can be meant for it: not just after it appeared or took another `shape`, nor just after an answer. */
export function useSettled(shape: string): boolean {
  const [settled, setSettled] = useState<string>();
  useEffect(() => {
    const timer = setTimeout(() => setSettled(shape), settleMs);
    return () => clearTimeout(timer);
  }, [shape]);
  return !useStore(sliding) && settled === shape;
}

export function useAnswer({ id }: Approval) {
  return useMutation({
    mutationFn: (decision: NonNullable<Approval["decision"]>) =>
      call(api.POST("/api/approvals/{id}", { params: byId(id), body: { decision } })),
    onMutate: slide,
    onSettled: slide,
    onSuccess: (approval) => remember(approvals.put(approval)),
    onError(error) {
      if (hasCode(error, "already_decided")) void cache.invalidateQueries(approvals.query());
    },
  });
}
