import type { LinkProps } from "@tanstack/react-router";
import { Files, type LucideIcon, SquareTerminal, TextSearch } from "lucide-react";
import { type Scope, useAuth } from "@/api/auth";

interface Place {
  to: LinkProps["to"] & string;
  label: string;
  icon: LucideIcon;
  scopes: Scope[];
  /** Other words by which the palette finds it. */
  words: string;
  keys?: string[];
}

const places: Place[] = [
  { to: "/files", label: "Files", icon: Files, scopes: ["run"], words: "browse folders download upload" },
  { to: "/terminals/{-$terminalId}", label: "Terminals", icon: SquareTerminal, scopes: ["run", "approve"], words: "shell tmux" },
  { to: "/search", label: "Search", icon: TextSearch, scopes: ["read"], words: "find transcripts", keys: ["/"] },
];

/** The places of this person's role that a phone's bottom bar has no room for. They head its Browse screen. */
export function useFurtherPlaces() {
  const held = useAuth()?.principal?.scopes ?? [];
  return places.filter(({ scopes }) => scopes.every((scope) => held.includes(scope)));
}
