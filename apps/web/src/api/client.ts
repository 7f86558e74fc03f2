import createClient from "openapi-fetch";
import { baseURL } from "@/lib/base";
import { sentence } from "@/lib/format";
import type { paths } from "./schema.gen";
import type { Schema } from "./types";

/** A failed request. Its message is a sentence for a person, and its code is the API's, or "unreachable". */
export class ApiError extends Error {
  constructor(
    readonly code: string,
    message: string,
    readonly blockers?: Schema<"Blocker">[],
  ) {
    super(message);
  }
}

export const hasCode = (error: unknown, ...codes: string[]) => error instanceof ApiError && codes.includes(error.code);

/** What the client needs from whoever keeps track of the sign-in. */
export const signInHooks = {
  csrfToken: (): string | undefined => undefined,
  /** Reads the sign-in's status again. */
  refresh: async (): Promise<void> => {},
  /** Asks the person to sign in again, and resolves to whether they did. */
  confirmIdentity: async (): Promise<boolean> => false,
};

const unreachable = () => new ApiError("unreachable", "The Host cannot be reached. Check your connection, and try again.");

/** How long the Host has to start answering. A stalled connection can hold a request, and the button that waits for it, for ever. */
const patienceMs = 60_000;

/** A request that knows whether its caller bounds it, as an upload or a held question does, with a signal. */
class Call extends Request {
  readonly bounded: boolean;
  constructor(input: RequestInfo | URL, init?: RequestInit) {
    super(input, init);
    this.bounded = Boolean(init?.signal);
  }
}

/**
 * Signing in again ends the old sign-in a moment before the browser has the new cookie.
 * A lock keeps every tab from asking for the status in between, and being told that it is signed out.
 */
async function send(request: Request, signal: AbortSignal): Promise<Response> {
  const [, route] = /\/api\/auth\/(status|sign-in|redeem|passkey\/finish)$/.exec(request.url) ?? [];
  if (!route || !navigator.locks) return fetch(request, { signal });
  let sent: Promise<Response> | undefined;
  const go = () => (sent ??= fetch(request, { signal }));
  const options = { mode: route === "status" ? "shared" : "exclusive", signal: AbortSignal.timeout(10_000) } as const;
  return navigator.locks.request(baseURL.href, options, go).catch(go); // a lock that cannot be had stops nobody
}

async function attempt(request: Request): Promise<Response> {
  const copy = request.clone();
  copy.headers.set("X-CSRF-Token", signInHooks.csrfToken() ?? "");
  const deadline = new AbortController();
  const timer = setTimeout(() => deadline.abort(), patienceMs);
  const response = await send(copy, request instanceof Call && request.bounded ? request.signal : deadline.signal)
    .catch((error: unknown) => {
      throw request.signal.aborted ? error : unreachable();
    })
    .finally(() => clearTimeout(timer));
  if (!response.headers.has("Fleet-Api")) {
    // It is a proxy's answer.
    throw response.status === 413 ? new ApiError("too_large", "A proxy in front of the Host refused this as too large.") : unreachable();
  }
  if (response.ok) return response;
  const problem: Schema<"Problem"> = await response.json();
  throw new ApiError(problem.code, sentence(problem.detail), problem.blockers);
}

async function fetchOrThrow(request: Request): Promise<Response> {
  const token = signInHooks.csrfToken();
  try {
    return await attempt(request);
  } catch (error) {
    if (hasCode(error, "sign_in_again") && (await signInHooks.confirmIdentity())) return attempt(request);
    if (hasCode(error, "unauthorized", "forbidden") && token && !request.url.endsWith("/api/auth/status")) {
      // The sign-in has ended, or another tab has replaced it.
      await signInHooks.refresh();
      if (signInHooks.csrfToken() && signInHooks.csrfToken() !== token) return attempt(request);
    }
    throw error;
  }
}

/** The typed REST client. A failure is thrown as an {@link ApiError}, so wrap each call in {@link call}. */
export const api = createClient<paths>({ baseUrl: baseURL.href, fetch: fetchOrThrow, Request: Call });

export async function call<T>(request: Promise<{ data?: T }>): Promise<T> {
  return (await request).data as T;
}

/** The parameters of a route that has only an id. */
export const byId = (id: string) => ({ path: { id } });

/** Reads a list to its end, or until it has `enough` items. */
export async function readAll<T>(
  read: (page: { cursor?: string; limit: number }) => Promise<{ data?: { items: T[]; next?: string } }>,
  enough = Infinity,
): Promise<T[]> {
  const items: T[] = [];
  let cursor: string | undefined;
  do {
    const page = await call(read({ cursor, limit: Math.min(1000, enough) }));
    items.push(...page.items);
    cursor = page.next;
  } while (cursor && items.length < enough);
  return items;
}
