import { Link, Navigate } from "@tanstack/react-router";
import { Search, SquarePen } from "lucide-react";
import { useCan } from "@/api/auth";
import { useFurtherPlaces } from "@/app/places";
import { openNewSession } from "@/features/new-session/open";
import { openPalette } from "@/features/palette/shortcut";
import { usePhone } from "@/lib/media";
import { IconButton } from "@/ui/Button";
import { PageHeader } from "@/ui/Page";
import { Tree } from "./Tree";

/** The tree as a screen of its own. A desk already has it in the sidebar. */
export function TreeScreen() {
  const runs = useCan("run");
  const phone = usePhone();
  const further = useFurtherPlaces();
  if (!phone) return <Navigate to="/sessions" replace />;
  return (
    <>
      <PageHeader title="Browse">
        <IconButton label="Search and commands" icon={Search} onClick={openPalette} />
        {runs && <IconButton label="New session" icon={SquarePen} onClick={() => openNewSession()} />}
      </PageHeader>
      <nav aria-label="Tools" className="flex shrink-0 gap-2 border-b px-3 py-2">
        {further.map(({ to, label, icon: Icon }) => (
          <Link key={to} to={to} className="flex h-11 flex-1 items-center justify-center gap-1.5 rounded-md border font-medium text-sm">
            <Icon className="text-ink-faint" />
            {label}
          </Link>
        ))}
      </nav>
      <div className="flex min-h-0 flex-1 flex-col pt-1">
        <Tree />
      </div>
    </>
  );
}
