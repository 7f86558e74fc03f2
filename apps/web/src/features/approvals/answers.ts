import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, byId, call } from "@/api/client";
import { latestOf } from "@/api/latest";
import { approvals } from "@/api/resources";
import type { Approval } from "@/api/types";
import { createStore, useStore } from "@/lib/store";

export const isOpen = (approval: Approval) => approval.status === "pending" && !approval.decision;

const latest = latestOf("approval", approvals, isOpen, (id) => call(api.GET("/api/approvals/{id}", { params: byId(id) })));

/** An approval as it stands, which a transcript's copy may not yet show. */
export const useLatest = latest.useLatest;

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
    onSuccess: latest.answered,
    onError: latest.refused,
  });
}

/** Takes the reply to an answer that was given in a dialog, from under which the next card appears. */
export function answered(approval: Approval) {
  slide();
  latest.answered(approval);
}

/** An open approval as the rules now judge it. A transcript's copy has what they made of it at first. */
export const useJudged = (approval: Approval) =>
  useQuery({ ...approvals.query(), select: (open) => open.find(({ id }) => id === approval.id) }).data ?? approval;
