import { Bell, Box, type LucideIcon, Scale, Server, ShieldCheck, SlidersHorizontal, UserRound } from "lucide-react";
import { type Scope, useAuth } from "@/api/auth";

const sections = [
  { id: "general", title: "General", hint: "Defaults, alerts and this Host", icon: SlidersHorizontal, scope: "read" },
  { id: "nodes", title: "Nodes", hint: "The machines, and a check of their agents", icon: Server, scope: "read" },
  { id: "workspaces", title: "Workspaces", hint: "Projects and their folders", icon: Box, scope: "place" },
  { id: "rules", title: "Rules", hint: "What is allowed or denied without asking you", icon: Scale, scope: "read" },
  { id: "notifications", title: "Notifications", hint: "Push to your phone, and webhooks", icon: Bell, scope: "read" },
  { id: "account", title: "Account", hint: "Passkeys, devices and tokens", icon: UserRound, scope: "account" },
  { id: "security", title: "Security", hint: "People, invitations and the audit", icon: ShieldCheck, scope: "admin" },
] as const satisfies { id: string; title: string; hint: string; icon: LucideIcon; scope: Scope }[];

export type SettingsSection = (typeof sections)[number];

/** The sections of Settings that this person's role can use. */
export function useSections(): SettingsSection[] {
  const scopes = useAuth()?.principal?.scopes ?? [];
  return sections.filter(({ scope }) => scopes.includes(scope));
}
