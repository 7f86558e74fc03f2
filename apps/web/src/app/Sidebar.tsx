import { Link } from "@tanstack/react-router";
import { GitPullRequestArrow, Inbox, LayoutGrid, Search, Settings, SquarePen } from "lucide-react";
import { useCan } from "@/api/auth";
import { MuteButton } from "@/features/alerts/MuteButton";
import { InboxCount } from "@/features/inbox/InboxCount";
import { openNewSession } from "@/features/new-session/open";
import { apple, openPalette } from "@/features/palette/shortcut";
import { useReviewLink } from "@/features/review/place";
import { ReviewCount } from "@/features/review/Waiting";
import { Tree } from "@/features/tree/Tree";
import { IconButton } from "@/ui/Button";
import { Logo } from "@/ui/Logo";
import { useFurtherPlaces } from "./places";
import { Recover } from "./Recover";

const place =
  "flex h-8 touch:h-11 items-center gap-2.5 rounded-md px-2 font-medium text-ink-soft hover:bg-hover aria-[current=page]:bg-hover aria-[current=page]:text-ink";

export function Sidebar() {
  const reads = useCan("read");
  const runs = useCan("run");
  const review = useReviewLink();
  const further = useFurtherPlaces();
  return (
    <aside aria-label="Sidebar" className="flex w-68 shrink-0 flex-col pt-2">
      <div className="flex h-12 items-center gap-1 pr-2 pl-3.5">
        <Logo className="size-5" />
        <span className="ml-1 flex-1 font-semibold text-base">Fleet</span>
        {reads && (
          <IconButton
            label="Search and commands"
            title={`Search and commands (${apple ? "⌘" : "Ctrl-"}K)`}
            icon={Search}
            onClick={openPalette}
          />
        )}
        {runs && <IconButton label="New session" tone="plain" icon={SquarePen} onClick={() => openNewSession()} />}
      </div>
      {reads && (
        <nav aria-label="Places" className="space-y-px px-2">
          <Link to="/inbox" className={place}>
            <Inbox />
            <span className="flex-1">Inbox</span>
            <InboxCount />
          </Link>
          <Link to="/sessions" activeOptions={{ exact: true, includeSearch: false }} className={place}>
            <LayoutGrid />
            Sessions
          </Link>
          <Link {...review} className={place}>
            <GitPullRequestArrow />
            <span className="flex-1">Review</span>
            <ReviewCount />
          </Link>
          {further.map(({ to, label, icon: Icon }) => (
            <Link key={to} to={to} className={place}>
              <Icon />
              {label}
            </Link>
          ))}
        </nav>
      )}
      <div className="mt-3 flex min-h-0 flex-1 flex-col">
        <Recover>{reads && <Tree />}</Recover>
      </div>
      <div className="flex items-center gap-1 p-2">
        <Link to="/settings/{-$section}" params={{ section: undefined }} className={`${place} flex-1`}>
          <Settings />
          Settings
        </Link>
        {reads && <MuteButton />}
      </div>
    </aside>
  );
}
