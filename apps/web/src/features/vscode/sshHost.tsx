import { useState } from "react";
import { api, byId, call } from "@/api/client";
import { nodes } from "@/api/resources";
import type { FleetNode } from "@/api/types";
import { openDialog, TaskDialog } from "@/ui/Dialogs";
import { Field, Input } from "@/ui/Field";

function SSHHostDialog({ node, onClose }: { node: FleetNode; onClose: () => void }) {
  const [sshHost, setSSHHost] = useState(node.sshHost ?? node.login ?? "");
  const save = () => call(api.PUT("/api/nodes/{id}/ssh-host", { params: byId(node.id), body: { sshHost } })).then(nodes.put);
  return (
    <TaskDialog title={`How people reach ${node.name}`} action="Save" run={save} onClose={onClose}>
      <Field label="SSH host" hint="USER@HOST, USER@HOST:PORT, or a name from ~/.ssh/config. Only “Open in VS Code” uses it.">
        <Input
          data-autofocus
          autoCapitalize="none"
          spellCheck={false}
          placeholder={node.login}
          value={sshHost}
          onFocus={(event) => event.target.select()}
          onChange={(event) => setSSHHost(event.target.value)}
        />
      </Field>
    </TaskDialog>
  );
}

export const editSSHHost = (node: FleetNode) => openDialog((close) => <SSHHostDialog node={node} onClose={close} />);
