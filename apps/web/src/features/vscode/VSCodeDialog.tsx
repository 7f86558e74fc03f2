import { useQuery } from "@tanstack/react-query";
import { clsx } from "clsx";
import { Laptop, type LucideIcon, Server } from "lucide-react";
import { useCan } from "@/api/auth";
import { api, byId, call } from "@/api/client";
import { useNode } from "@/api/resources";
import { savedStore } from "@/lib/saved";
import { Button } from "@/ui/Button";
import { CopyBox } from "@/ui/Copy";
import { Dialog } from "@/ui/Dialog";
import { Notice } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import { editSSHHost } from "./sshHost";

type Way = "local" | "ssh";

/** By Node. A page cannot tell which machine it is shown on, so its viewer says. */
const lastWay = savedStore<Record<string, Way | undefined>>("vscode", {});

const focus = (element: HTMLElement | null) => element?.focus();

interface WayProps {
  href: string;
  icon: LucideIcon;
  name: string;
  detail: string;
  likely: boolean;
  onClick: () => void;
}

function WayLink({ icon: Icon, name, detail, likely, ...link }: WayProps) {
  return (
    <a
      {...link}
      ref={likely ? focus : undefined}
      data-autofocus={likely || undefined}
      className={clsx("flex min-h-13 items-center gap-3 rounded-lg border px-3 py-2 hover:bg-hover", likely && "border-accent")}
    >
      <Icon className="text-ink-soft" />
      <span className="min-w-0">
        <span className="block font-medium">{name}</span>
        <span className="wrap-anywhere block text-ink-soft text-xs">{detail}</span>
      </span>
    </a>
  );
}

export default function VSCodeDialog({ nodeId, path, onClose }: { nodeId: string; path: string; onClose: () => void }) {
  const node = useNode(nodeId);
  const admin = useCan("admin");
  const read = useQuery({
    queryKey: ["vscode", nodeId, path, node?.sshHost, node?.login],
    queryFn: () => call(api.GET("/api/nodes/{id}/vscode", { params: { ...byId(nodeId), query: { path } } })),
  });
  const links = read.data;
  const besideHost = node?.builtIn && /^(localhost|127\.0\.0\.1|\[::1\])$/.test(location.hostname);
  const likely = links?.ssh ? (lastWay.get()[nodeId] ?? (besideHost ? "local" : "ssh")) : "local";
  const way = (name: Way) => ({
    likely: likely === name,
    onClick() {
      lastWay.set({ ...lastWay.get(), [nodeId]: name });
      setTimeout(onClose); // a link that has left the page is not followed
    },
  });
  return (
    <Dialog title="Open in VS Code" onClose={onClose}>
      <CopyBox label="Copy the path" text={path} />
      {links && node ? (
        <div className="space-y-2">
          <WayLink
            {...way("local")}
            href={links.local}
            icon={Laptop}
            name="On this computer"
            detail={`If this computer is the Node “${node.name}”.`}
          />
          {links.ssh ? (
            <WayLink
              {...way("ssh")}
              href={links.ssh}
              icon={Server}
              name="Over SSH"
              detail={`To ${links.sshHost}${node.sshHost ? "" : ", which is a guess"}. It needs the Remote - SSH extension.`}
            />
          ) : (
            <Notice>{`${node.name} has no SSH host yet, so it cannot be opened from another machine.`}</Notice>
          )}
          {admin && (
            <Button tone="quiet" className="-ml-3" onClick={() => editSSHHost(node)}>
              Change the SSH host…
            </Button>
          )}
        </div>
      ) : (
        <Unread what="The links" queries={[read]} />
      )}
    </Dialog>
  );
}
