import { useMutation } from "@tanstack/react-query";
import { api, byId, call } from "@/api/client";
import { sessions } from "@/api/resources";
import { isEnded, type Schema, type Session } from "@/api/types";
import { askName } from "@/ui/Dialogs";

export const canCancel = (session: Session) =>
  !session.stopping && !session.following && (session.state === "running" || session.lastState === "running");
export const canStop = (session: Session) => !isEnded(session) && !session.stopping;

const requests = {
  // Naming the turn spares the next one, should this come late.
  cancel: ({ id, turnId }: Session) => api.POST("/api/sessions/{id}/cancel", { params: byId(id), body: { turnId } }),
  stop: ({ id }: Session) => api.POST("/api/sessions/{id}/stop", { params: byId(id) }),
  resume: ({ id }: Session) => api.POST("/api/sessions/{id}/resume", { params: byId(id) }),
};

/** Cancels a session's turn, or stops or resumes it. A failure is a toast. */
export const useSessionAction = (session: Session) =>
  useMutation({ mutationFn: async (action: keyof typeof requests) => sessions.put(await call(requests[action](session))) });

export const updateSession = async (id: string, body: Schema<"SessionUpdate">) =>
  sessions.put(await call(api.PATCH("/api/sessions/{id}", { params: byId(id), body })));

export const renameSession = (session: Session) =>
  askName({
    title: "Rename the session",
    action: "Rename",
    initial: session.name,
    placeholder: session.title ?? "",
    run: (name) => updateSession(session.id, { name }),
  });
