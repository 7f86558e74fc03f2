import { useParams, useSearch } from "@tanstack/react-router";
import { useEffect } from "react";
import { Broken } from "@/app/Recover";
import { onDemand } from "@/lib/demand";
import { Loading } from "@/ui/Notice";
import { readAhead } from "./pages";

const from = "/worktrees/$worktreeId";
const screen = onDemand(() => import("./ReviewScreen"));

/** Has the Node work on a diff while the script for its screen loads. */
export function OpeningReview() {
  const { worktreeId } = useParams({ from });
  const { revision, since } = useSearch({ from });
  const { module, failed } = screen.useModule();
  useEffect(() => (module ? undefined : readAhead(worktreeId, { revision, since })), [module, worktreeId, revision, since]);
  if (failed) return <Broken error="its script did not load." reset={screen.load} />;
  return module ? <module.default /> : <Loading />;
}
