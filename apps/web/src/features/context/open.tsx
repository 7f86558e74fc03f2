import { lazy } from "react";
import { openDialog } from "@/ui/Dialogs";

const CompactDialog = lazy(() => import("./CompactDialog"));

let closeLast: (() => void) | undefined;

export function openCompact(sessionId: string) {
  closeLast?.(); // a second click can come before it has loaded
  openDialog((close) => {
    closeLast = close;
    return <CompactDialog sessionId={sessionId} onClose={close} />;
  });
}
