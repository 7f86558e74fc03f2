import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useRef } from "react";
import { api, byId, call } from "@/api/client";
import { sessions } from "@/api/resources";
import { type Session, sessionLabel } from "@/api/types";
import { mayHaveArrived } from "@/features/composer/upload";
import { obstacleTo } from "@/features/new-session/obstacle";
import { type Catalog, type Choices, planOf } from "@/features/new-session/plan";
import { createStore, useStore } from "@/lib/store";
import { toast, toastError } from "@/ui/toasts";

interface Draft extends Choices {
  summary?: string;
  prompt?: string;
  stop?: boolean;
  /** The last request, if the Host may have it. The same one again has the same key. */
  attempt?: { key: string; body: string };
}

/** By session, so that closing the dialog to look at the transcript loses nothing. */
const drafts = createStore<Record<string, Draft | undefined>>({});

export function useCompact(catalog: Catalog, session: Session, offered: string | undefined, onDone: () => void) {
  const navigate = useNavigate();
  const draft = useStore(drafts)[session.id] ?? {};
  const change = (fields: Draft) => drafts.set({ ...drafts.get(), [session.id]: { ...drafts.get()[session.id], ...fields } });
  // Leave to act without asking was given for one place, and does not travel.
  const choose = (fields: Choices) => change("nodeId" in fields || "workspaceId" in fields ? { ...fields, yolo: "off" } : fields);
  const settings = { ...catalog.settings, defaultAgent: session.agent };
  const chosen = { workspaceId: session.workspaceId, nodeId: session.nodeId, yolo: "off", ...draft };
  const plan = planOf({ ...catalog, settings }, chosen, {});
  const summary = (draft.summary ?? offered ?? "").trim();

  const shown = useRef(false);
  useEffect(() => {
    shown.current = true;
    return () => {
      shown.current = false;
    };
  }, []);

  const compacting = useMutation({
    meta: { inline: true },
    async mutationFn() {
      const { prompt, stop } = draft;
      const body = { summary, placementId: plan.placement?.id, agent: plan.agent?.name, prompt, yolo: plan.yolo, stop };
      const same = JSON.stringify(body);
      const attempt = draft.attempt?.body === same ? draft.attempt : { key: crypto.randomUUID(), body: same };
      try {
        const params = { ...byId(session.id), header: { "Idempotency-Key": attempt.key } };
        const fresh = sessions.put(await call(api.POST("/api/sessions/{id}/compact", { params, body })));
        drafts.set({ ...drafts.get(), [session.id]: undefined });
        if (!shown.current) return toast(`“${sessionLabel(fresh)}” continues in a fresh session.`);
        onDone();
        await navigate({ to: "/sessions/$sessionId", params: { sessionId: fresh.id } });
      } catch (error) {
        // The first try may have stopped the session, which changes the summary that it offers.
        change(mayHaveArrived(error) ? { attempt, summary } : { attempt: undefined });
        if (!shown.current) toastError(error);
        throw error;
      }
    },
  });

  // Its own session may be what has filled the Node.
  const obstacle = compacting.isPending ? undefined : obstacleTo(plan);
  const ready = summary !== "" && plan.placement !== undefined && (!obstacle || draft.attempt !== undefined);
  return { draft, change, choose, plan, obstacle, ready, compacting };
}

export type CompactForm = ReturnType<typeof useCompact>;
