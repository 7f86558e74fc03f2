import { Navigate, Outlet, useMatch } from "@tanstack/react-router";
import { useCan } from "@/api/auth";
import { Alerts } from "@/features/alerts/Alerts";
import { usePaletteShortcut } from "@/features/palette/shortcut";
import { UpgradeBanner } from "@/features/pwa/UpgradeBanner";
import { usePhone } from "@/lib/media";
import { Dialogs } from "@/ui/Dialogs";
import { BottomBar } from "./BottomBar";
import { ConnectionBanner } from "./ConnectionBanner";
import { Sidebar } from "./Sidebar";

/** The frame around every screen: a sidebar on a desk, and a bottom bar on a phone. A screen fills a flex column, and scrolls itself. */
export function Shell() {
  const phone = usePhone();
  const reads = useCan("read");
  const inReview = useMatch({ from: "/worktrees/$worktreeId", shouldThrow: false, select: () => true });
  const inSession = useMatch({ from: "/sessions/$sessionId", shouldThrow: false, select: () => true });
  const inTerminal = useMatch({
    from: "/terminals/{-$terminalId}",
    shouldThrow: false,
    select: ({ params }) => Boolean(params.terminalId),
  });
  const inSettings = useMatch({ from: "/settings/{-$section}", shouldThrow: false, select: () => true });
  usePaletteShortcut();
  return (
    <div className="fixed inset-x-0 top-(--viewport-top,0px) flex h-(--viewport-height,100dvh) flex-col pt-[env(safe-area-inset-top)]">
      <ConnectionBanner />
      <UpgradeBanner />
      <div className="flex min-h-0 flex-1">
        {!phone && <Sidebar />}
        <main className="flex min-w-0 flex-1 flex-col bg-surface md:my-2 md:mr-2 md:overflow-hidden md:rounded-lg md:border">
          {reads || inSettings ? <Outlet /> : <Navigate to="/settings/{-$section}" replace />}
        </main>
      </div>
      {phone && reads && !inSession && !inReview && !inTerminal && <BottomBar />}
      {reads && <Alerts />}
      <Dialogs />
    </div>
  );
}
