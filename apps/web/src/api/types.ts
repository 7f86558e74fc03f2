import type { components } from "./schema.gen";

/** A type of the API, by its name in the OpenAPI document. */
export type Schema<Name extends keyof components["schemas"]> = components["schemas"][Name];

export type Approval = Schema<"Approval">;
export type Entry = Schema<"Entry">;
export type FleetNode = Schema<"Node">;
export type Placement = Schema<"Placement">;
export type Question = Schema<"Question">;
export type Session = Schema<"Session">;
export type SessionEvent = Schema<"Event">;
export type Signal = Schema<"Signal">;
export type Turn = Schema<"Turn">;
export type Workspace = Schema<"Workspace">;

export const chatsId = "chats";

export const isEnded = (session: Session) => session.state === "stopped" || session.state === "failed";

/** Whether its agent waits for a person: for an approval, or for an answer. */
export const isWaiting = (session: Session) => session.pendingApprovals + session.pendingQuestions > 0;

/** Whether a signal is of an agent that waits for a person. */
export const blocks = (signal?: Signal) => Boolean(signal?.approvalId || signal?.questionId);

export const sessionLabel = (session: Session) => session.name || session.title || "New session";
