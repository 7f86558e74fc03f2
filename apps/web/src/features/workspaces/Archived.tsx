import { useMutation } from "@tanstack/react-query";
import { Link } from "@tanstack/react-router";
import { Archive, ArchiveRestore, Trash2 } from "lucide-react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { byOrder, useWorkspaces, workspaces } from "@/api/resources";
import type { Workspace } from "@/api/types";
import { Button, IconButton } from "@/ui/Button";
import { Section } from "@/ui/Page";
import { Ago } from "@/ui/Time";
import { deleteWorkspace } from "./actions";

function Row({ workspace }: { workspace: Workspace }) {
  const { id, name, archivedAt = "" } = workspace;
  const places = useCan("place");
  const unarchive = useMutation({
    mutationFn: () => call(api.POST("/api/workspaces/{id}/unarchive", { params: byId(id) })).then(workspaces.put),
  });
  return (
    <div className="flex items-center gap-2.5 py-1.5! pr-2!">
      <Archive className="text-ink-faint" />
      <Link to="/sessions" search={{ workspace: id }} title="See its sessions" className="group min-w-0 flex-1 py-1">
        <span className="block truncate font-medium group-hover:underline">{name}</span>
        <span className="block text-ink-faint text-xs">
          Archived <Ago time={archivedAt} />
        </span>
      </Link>
      {places && (
        <>
          <Button icon={ArchiveRestore} aria-label={`Unarchive ${name}`} busy={unarchive.isPending} onClick={() => unarchive.mutate()}>
            Unarchive
          </Button>
          <IconButton label={`Delete ${name}`} icon={Trash2} onClick={() => deleteWorkspace(workspace)} />
        </>
      )}
    </div>
  );
}

/** The archived workspaces, which no tree or picker has. */
export function Archived() {
  const archived = useWorkspaces()?.filter(({ archivedAt }) => archivedAt) ?? [];
  return (
    archived.length > 0 && (
      <Section title="Archived" hint="These take no new work. Their transcripts can still be read and searched.">
        {archived.toSorted(byOrder).map((workspace) => (
          <Row key={workspace.id} workspace={workspace} />
        ))}
      </Section>
    )
  );
}
