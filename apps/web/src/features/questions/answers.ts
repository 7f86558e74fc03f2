import { useMutation } from "@tanstack/react-query";
import { useSyncExternalStore } from "react";
import { api, byId, call, hasCode } from "@/api/client";
import { latestOf } from "@/api/latest";
import { questions } from "@/api/resources";
import type { Question, Schema } from "@/api/types";
import { slide } from "@/features/approvals/answers";
import { savedStore } from "@/lib/saved";
import { toastError } from "@/ui/toasts";
import type { Draft } from "./form";

export const isOpen = (question: Question) => question.status === "pending" && !question.answer;

const latest = latestOf("question", questions, isOpen, (id) => call(api.GET("/api/questions/{id}", { params: byId(id) })));

export const { useLatest } = latest;

/** What has been filled in and not sent, by question. It outlives a reload, and the question itself for a while. */
const drafts = savedStore<Record<string, { draft: Draft; until: number }>>("answers", {});

const keptMs = 48 * 3600 * 1000;

function keep(id: string, draft?: Draft) {
  const others = Object.entries(drafts.get()).filter(([other, { until }]) => other !== id && until > Date.now());
  drafts.set({ ...Object.fromEntries(others), ...(draft && { [id]: { draft, until: Date.now() + keptMs } }) });
}
keep("");

export function useDraft({ id }: Question) {
  const draft = useSyncExternalStore(drafts.subscribe, () => drafts.get()[id]?.draft);
  return [draft, (next: Draft) => keep(id, next)] as const;
}

export function useAnswer({ id }: Question) {
  return useMutation({
    mutationFn: (body: Schema<"AnswerRequest">) => call(api.POST("/api/questions/{id}", { params: byId(id), body })),
    meta: { inline: true },
    onMutate: slide,
    onSuccess(question) {
      slide();
      latest.answered(question);
      keep(id);
    },
    onError(error) {
      latest.refused(error);
      if (hasCode(error, "already_decided")) toastError(error); // its card is about to go
    },
  });
}
