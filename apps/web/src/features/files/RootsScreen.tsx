import { Link } from "@tanstack/react-router";
import { Files, Folder, GitBranch, HardDrive } from "lucide-react";
import { Path } from "@/features/folders/Path";
import { groupBy } from "@/lib/group";
import { Badge } from "@/ui/Badge";
import { buttonClass } from "@/ui/Button";
import { Empty } from "@/ui/Notice";
import { PageHeader, Section } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { filesAt } from "./root";
import { type NamedRoot, useRoots } from "./useRoots";

const icons = { placements: Folder, worktrees: GitBranch, roots: HardDrive };

export default function RootsScreen() {
  const { roots, queries } = useRoots();
  return (
    <>
      <PageHeader title="Files" />
      {!roots ? (
        <Unread what="The folders" queries={queries} />
      ) : roots.length === 0 ? (
        <Empty icon={Files} title="No folders yet" text="Place a workspace in a folder of a Node, and its files are here.">
          <Link to="/settings/{-$section}" params={{ section: "workspaces" }} className={buttonClass("primary")}>
            Add a workspace
          </Link>
        </Empty>
      ) : (
        <div className="min-h-0 flex-1 overflow-y-auto">
          <div className="mx-auto max-w-3xl space-y-6 p-4 md:p-6">
            {[...groupBy(roots, ({ group }) => group)].map(([group, members]) => (
              <Section key={group} title={group}>
                {members.map((root) => (
                  <Row key={root.id} root={root} />
                ))}
              </Section>
            ))}
            <p className="text-ink-faint text-xs">
              A Node’s owner can offer more folders with <code className="whitespace-nowrap">--browse-folder</code>.
            </p>
          </div>
        </div>
      )}
    </>
  );
}

function Row({ root }: { root: NamedRoot }) {
  const Icon = icons[root.kind];
  return (
    <Link {...filesAt(root)} className="flex items-center gap-3 -outline-offset-2 first:rounded-t-lg last:rounded-b-lg hover:bg-hover">
      <Icon className="text-ink-faint" />
      <span className="min-w-0 flex-1">
        <span className="block truncate">
          <span className="font-medium">{root.name}</span>{" "}
          <span className="text-ink-faint">on {root.node?.name ?? "a forgotten Node"}</span>
        </span>
        <Path path={root.path} className="text-ink-faint" />
      </span>
      {!root.node?.online && <Badge>Offline</Badge>}
    </Link>
  );
}
