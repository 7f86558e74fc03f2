import { useMutation } from "@tanstack/react-query";
import { useNavigate } from "@tanstack/react-router";
import { useEffect, useLayoutEffect, useRef, useSyncExternalStore } from "react";
import { api, call } from "@/api/client";
import { sessions } from "@/api/resources";
import { type Placement, sessionLabel } from "@/api/types";
import { draftOf, newSessionDraft } from "@/features/composer/drafts";
import { attemptFor, blank, isBlank } from "@/features/composer/message";
import { carrying, mayHaveArrived, whyNotSent } from "@/features/composer/upload";
import { patiently } from "@/features/worktrees/queries";
import { savedStore } from "@/lib/saved";
import { toast, toastError } from "@/ui/toasts";
import { obstacleTo } from "./obstacle";
import { type Catalog, type Choices, type Preset, planOf } from "./plan";
import { useWorktreeChoice } from "./useWorktreeChoice";

const last = savedStore<Choices>("last-session", {});

/** The form of a new session, which is kept as a draft until it has started. */
export function useStart(catalog: Catalog, preset: Preset = {}, onStarted?: () => void) {
  const draft = draftOf(newSessionDraft);
  const navigate = useNavigate();
  const chosen: Choices = useSyncExternalStore(draft.subscribe, () => draft.get().choices);
  const unconfirmed = useSyncExternalStore(draft.subscribe, () => draft.get().message.attempt !== undefined);
  const plan = planOf(catalog, chosen, last.get());
  const where = useWorktreeChoice(plan, chosen, Boolean(onStarted)); // the guide to the first session does not offer it
  const choose = (change: Choices) => draft.update({ choices: { ...draft.get().choices, ...change } });

  // A preset counts once, as the form opens.
  useLayoutEffect(() => {
    const { message, choices } = draft.get();
    if (isBlank(message) && !message.attempt && !choices.name) draft.update({ choices: {} });
    const placement = catalog.placements.find(({ id }) => id === preset.placementId);
    const workspaceId = placement?.workspaceId ?? preset.workspaceId;
    // Leave to act without asking was given for one place, and does not travel.
    if (workspaceId && workspaceId !== choices.workspaceId) choose({ workspaceId, nodeId: "", yolo: "" });
    if (placement && placement.nodeId !== choices.nodeId) choose({ nodeId: placement.nodeId, yolo: "" });
    if (workspaceId) choose({ workspaceId, ...(placement && { nodeId: placement.nodeId }), ...(preset.agent && { agent: preset.agent }) });
    if (preset.worktreeId) choose({ worktreeOf: placement?.id ?? "", worktree: preset.worktreeId, base: "", setup: "" });
  }, []);

  const shown = useRef(false);
  useEffect(() => {
    shown.current = true;
    return () => {
      shown.current = false;
    };
  }, []);

  const starting = useMutation({
    meta: { inline: true },
    async mutationFn({ id: placementId, workspaceId, nodeId }: Placement) {
      const fields = { placementId, agent: plan.agent?.name, name: plan.name.trim(), yolo: plan.yolo, ...where.fields };
      const used = { workspaceId, nodeId, agent: fields.agent ?? "" };
      const from = location.pathname;
      const { message } = draft.get();
      const attempt = attemptFor(message, undefined, fields);
      // Pinned, so that a repeat is the same request even if the first has filled the Node.
      choose({ ...used, ...where.changed({}) });
      draft.update({ message: { ...message, attempt } });
      try {
        const params = { header: { "Idempotency-Key": attempt.key } };
        const request = { params, ...(await carrying(message, fields)), ...(where.value === "new" && patiently()) };
        const session = sessions.put(await call(api.POST("/api/sessions", request)));
        last.set(used);
        where.remember();
        // The form may have been closed, opened again and written in meanwhile.
        if (attemptFor(draft.get().message, undefined, fields).key !== attempt.key) draft.write({ attempt: undefined });
        else draft.update({ message: blank, choices: {}, cleared: undefined });
        // Whoever has moved on may be typing to another agent. The guide goes by itself, as soon as there is a session.
        const awaited = onStarted ? shown.current : location.pathname === from;
        if (!awaited) return toast(`“${sessionLabel(session)}” has started.`);
        onStarted?.();
        await navigate({ to: "/sessions/$sessionId", params: { sessionId: session.id } });
      } catch (error) {
        if (!mayHaveArrived(error) && attempt !== message.attempt) draft.write({ attempt: undefined });
        if (!shown.current) toastError(`The new session is still in its form. ${whyNotSent(error)}`);
        throw error;
      }
    },
  });

  // Its own session may be what has filled the Node.
  const obstacle = starting.isPending ? undefined : obstacleTo(plan);
  const ready = plan.placement !== undefined && (!(obstacle || where.problem) || unconfirmed);
  return {
    draft,
    plan,
    where,
    choose,
    obstacle,
    ready,
    busy: starting.isPending,
    error: starting.error && whyNotSent(starting.error),
    start: () => ready && !starting.isPending && plan.placement && starting.mutate(plan.placement),
  };
}

export type Start = ReturnType<typeof useStart>;
