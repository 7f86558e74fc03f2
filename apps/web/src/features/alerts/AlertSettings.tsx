import { Play } from "lucide-react";
import { useStore } from "@/lib/store";
import { Button } from "@/ui/Button";
import { Switch } from "@/ui/Field";
import { toastError } from "@/ui/toasts";
import { blockedHint } from "./NotifyButton";
import { permission, turnOn, wanted } from "./notifications";
import { muted, play, type Tone, wakeAudio } from "./tones";

const hints: Record<string, string> = {
  denied: blockedHint,
  unsupported: "This browser has no notifications. On an iPhone or iPad, add Fleet to the Home Screen first.",
};

async function hear(tone: Tone) {
  if (await wakeAudio()) play(tone);
  else toastError("This browser would not play a sound. Check its sound settings for this site.");
}

/** Rows for a Section. What they set is remembered by this browser alone. */
export function AlertSettings() {
  const off = useStore(muted);
  const allowed = useStore(permission);
  const notifies = useStore(wanted) && allowed === "granted";
  return (
    <>
      <div className="space-y-2.5">
        <Switch
          label="Sounds"
          hint="A rising tone when a turn completes, and a low one, twice, when something needs you. Most browsers stay silent until your first click on the page."
          checked={!off}
          onChange={(on) => muted.set(!on)}
        />
        <div className="flex flex-wrap gap-2">
          <Button icon={Play} onClick={() => hear("done")}>
            Hear “done”
          </Button>
          <Button icon={Play} onClick={() => hear("blocked")}>
            Hear “needs you”
          </Button>
        </div>
      </div>
      <div>
        <Switch
          label="Notifications"
          hint={
            hints[allowed] ??
            "One for each thing that needs you, while Fleet is open in a tab. To get them with Fleet closed, turn on push under Notifications."
          }
          checked={notifies}
          disabled={allowed in hints}
          onChange={(on) => (on ? turnOn() : wanted.set(false))}
        />
      </div>
    </>
  );
}
