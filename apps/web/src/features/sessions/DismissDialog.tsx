import { useRouter } from "@tanstack/react-router";
import { useState } from "react";
import { api, byId } from "@/api/client";
import { type Session, sessionLabel } from "@/api/types";
import { TaskDialog } from "@/ui/Dialogs";
import { Switch } from "@/ui/Field";

export default function DismissDialog({ session, onClose }: { session: Session; onClose: () => void }) {
  const router = useRouter();
  const [agentCopy, setAgentCopy] = useState(false);
  async function dismiss() {
    await api.DELETE(agentCopy ? "/api/sessions/{id}/with-agent-copy" : "/api/sessions/{id}", { params: byId(session.id) });
    if (router.state.location.pathname.endsWith(`/sessions/${session.id}`)) await router.navigate({ to: "/sessions", replace: true });
  }
  return (
    <TaskDialog danger title="Dismiss the session?" action={agentCopy ? "Delete both" : "Dismiss"} run={dismiss} onClose={onClose}>
      <p className="wrap-anywhere text-ink-soft">
        “{sessionLabel(session)}” and its transcript will be deleted for good.{" "}
        {agentCopy ? "So will the agent's own record of it. No project files are touched." : "No files are touched."}
      </p>
      {session.canDeleteAgentCopy && (
        <Switch
          label="Also delete the agent's copy"
          hint="Then no terminal can resume it either."
          checked={agentCopy}
          onChange={setAgentCopy}
        />
      )}
    </TaskDialog>
  );
}
