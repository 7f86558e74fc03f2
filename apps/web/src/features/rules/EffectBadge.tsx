import { Hand, ShieldCheck, ShieldX } from "lucide-react";
import { Badge } from "@/ui/Badge";
import type { Effect } from "./rules";

export const effects = {
  allow: { name: "Allow", icon: ShieldCheck, color: "green" },
  ask: { name: "Ask", icon: Hand, color: "gray" },
  deny: { name: "Deny", icon: ShieldX, color: "red" },
} as const;

/** In a column of one width, so that what follows it lines up. */
export function EffectBadge({ effect }: { effect: Effect }) {
  const { name, icon, color } = effects[effect];
  return (
    <span className="flex w-16 shrink-0">
      <Badge color={color} icon={icon}>
        {name}
      </Badge>
    </span>
  );
}
