import { useLocation } from "@tanstack/react-router";

/** The props of a link to the queue, which is the current place on every screen about worktrees. */
export function useReviewLink() {
  const within = useLocation({ select: ({ pathname }) => pathname.startsWith("/worktrees") });
  return { to: "/review", "aria-current": within ? "page" : undefined } as const;
}
