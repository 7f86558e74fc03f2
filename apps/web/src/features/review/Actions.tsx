import { useQuery } from "@tanstack/react-query";
import { Download, GitMerge, GitPullRequestArrow, Upload } from "lucide-react";
import { useCan } from "@/api/auth";
import { Button } from "@/ui/Button";
import { MenuItem } from "@/ui/Menu";
import { Prose } from "@/ui/Notice";
import { askForPullRequest, askToApprove, askToIntegrate, askToPush, type Subject } from "./decisions";
import { download } from "./download";
import { remoteQuery } from "./queries";
import { askForChanges } from "./RequestDialog";

/** The three verdicts. The one that is most likely next stands out. */
export function Verdicts({ subject }: { subject: Subject }) {
  const { review, running } = subject.worktree;
  const [runs, approves] = [useCan("run"), useCan("approve")];
  const hasWork = review.state !== "none" && review.state !== "integrated";
  if (!hasWork && !review.unsent) return null;
  return (
    <>
      {runs && (
        <Button tone={review.unsent ? "primary" : "plain"} onClick={() => askForChanges(subject)}>
          Request changes
          {review.unsent ? <span className="rounded bg-on-solid px-1 text-accent-solid text-xs tabular-nums">{review.unsent}</span> : null}
        </Button>
      )}
      {approves && hasWork && (
        <>
          {review.state !== "approved" && (
            <Button disabled={running} onClick={() => askToApprove(subject)}>
              Approve
            </Button>
          )}
          <Button
            tone={review.unsent ? "plain" : "primary"}
            icon={GitMerge}
            disabled={running}
            className="max-md:*:hidden"
            onClick={() => askToIntegrate(subject)}
          >
            Integrate
          </Button>
        </>
      )}
    </>
  );
}

/** The items that a review adds to its worktree's menu. */
export function Publishing({ subject }: { subject: Subject }) {
  const { worktree, revision } = subject;
  const { id, review, base } = worktree;
  const pushes = useCan("approve");
  const remote = useQuery({ ...remoteQuery(id), enabled: pushes }).data;
  const hasWork = worktree.changedFiles > 0;
  return (
    <>
      {pushes && worktree.remote && hasWork && (
        <>
          <MenuItem icon={Upload} onSelect={() => askToPush(subject, false)}>
            Push the branch…
          </MenuItem>
          <MenuItem icon={GitPullRequestArrow} disabled={remote?.pullRequests === false} onSelect={() => askForPullRequest(subject)}>
            <span>
              Open a pull request…
              {remote?.whyNot && (
                <span className="block max-w-56 text-xs">
                  <Prose text={remote.whyNot} />
                </span>
              )}
            </span>
          </MenuItem>
        </>
      )}
      {pushes && worktree.remote && review.state === "integrated" && (
        <MenuItem icon={Upload} onSelect={() => askToPush(subject, true)}>
          Push {base}…
        </MenuItem>
      )}
      <MenuItem icon={Download} onSelect={() => download({ worktreeId: id, revision }, "patch")}>
        Download the patch
      </MenuItem>
    </>
  );
}
