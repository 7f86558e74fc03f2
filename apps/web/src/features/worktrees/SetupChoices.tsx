import { useMutation } from "@tanstack/react-query";
import { Pencil, RotateCw, SkipForward } from "lucide-react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { sessions, useWorkspace } from "@/api/resources";
import type { Session } from "@/api/types";
import { editWorktreeSettings } from "@/features/workspaces/open";
import { Button } from "@/ui/Button";

/** The ways on from a set-up that did not finish. Either sends the prompts that waited for it. */
export default function SetupChoices({ session }: { session: Session }) {
  const workspace = useWorkspace(session.workspaceId);
  const [places, approves] = [useCan("place"), useCan("approve")];
  const go = useMutation({
    mutationFn: (skip: boolean) =>
      call(api.POST("/api/sessions/{id}/setup", { params: byId(session.id), body: { skip } })).then(sessions.put),
  });
  const button = (skip: boolean) => ({
    disabled: go.isPending,
    busy: go.isPending && go.variables === skip,
    onClick: () => go.mutate(skip),
  });
  return (
    <div className="mb-2 flex flex-wrap gap-2 max-md:*:flex-auto">
      <Button tone="primary" icon={RotateCw} {...button(false)}>
        Try again
      </Button>
      <Button icon={SkipForward} {...button(true)}>
        Go on without it
      </Button>
      {workspace && places && approves && (
        <Button tone="quiet" icon={Pencil} onClick={() => editWorktreeSettings(workspace)}>
          Edit the command…
        </Button>
      )}
    </div>
  );
}
