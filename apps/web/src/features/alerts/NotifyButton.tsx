import { Bell } from "lucide-react";
import { useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { toast, toastError } from "@/ui/toasts";
import { permission, turnOn } from "./notifications";

export const blockedHint = "This browser blocks Fleet's notifications. Allow them in its settings for this site.";

/** Asks for the browser's permission, for as long as it has been neither given nor refused. */
export function NotifyButton() {
  async function ask() {
    await turnOn();
    if (permission.get() === "granted") toast("Notifications are on. To get them with Fleet closed, turn on push in Settings.");
    if (permission.get() === "denied") toastError(blockedHint);
  }
  return useStore(permission) === "default" ? (
    <Button tone="quiet" icon={Bell} onClick={ask}>
      Turn on notifications
    </Button>
  ) : null;
}
