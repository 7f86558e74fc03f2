import { useNavigate, useParams } from "@tanstack/react-router";
import { FoldVertical, Gauge, type LucideIcon } from "lucide-react";
import { useCan } from "@/api/auth";
import { openCompact } from "./open";

/** What the palette offers for the session that is open. */
export function useContextActions(): [label: string, icon: LucideIcon, run: () => void, words: string][] {
  const { sessionId } = useParams({ strict: false });
  const navigate = useNavigate();
  const runs = useCan("run");
  if (!sessionId) return [];
  const showUsage = () => navigate({ to: "/sessions/$sessionId/usage", params: { sessionId } });
  const actions: ReturnType<typeof useContextActions> = [["Context and usage", Gauge, showUsage, "tokens cost quota limits account"]];
  if (runs) actions.push(["Compact this session…", FoldVertical, () => openCompact(sessionId), "summary fresh continue hand over"]);
  return actions;
}
