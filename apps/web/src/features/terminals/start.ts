import { useNavigate } from "@tanstack/react-router";
import { useEffect, useRef } from "react";
import { api, call } from "@/api/client";
import type { FleetNode, Schema } from "@/api/types";
import { focusWanted, setTiled, tiling } from "./layout";
import { terminals } from "./terminals";
import { currentTheme } from "./theme";

/** Goes to a terminal. */
export function useShow() {
  const navigate = useNavigate();
  return (terminalId: string | undefined, { focus = true, replace = false } = {}) => {
    focusWanted.set(focus ? (terminalId ?? "") : "");
    return navigate({ to: "/terminals/{-$terminalId}", params: { terminalId }, replace });
  };
}

const hex = (rgb = "") => `#${(rgb.match(/\d+/g) ?? []).map((part) => Number(part).toString(16).padStart(2, "0")).join("")}`;

/** Starts a terminal from a dialog, and goes to it. The dialog closes first, since it gives the focus back as it does. */
export function useStart(onClose: () => void) {
  const show = useShow();
  const open = useRef(false);
  useEffect(() => {
    open.current = true;
    return () => {
      open.current = false;
    };
  }, []);
  return async (request: Schema<"TerminalRequest">) => {
    const { foreground, background } = currentTheme();
    const body = { ...request, foreground: hex(foreground), background: hex(background) };
    const { id } = terminals.put(await call(api.POST("/api/terminals", { body })));
    if (tiling.get()) setTiled(id, true);
    if (!open.current) return; // the person gave up waiting, and may be typing in another
    onClose();
    await show(id);
  };
}

/** Why a Node can have no new terminal, briefly and in full. */
export function obstacleOf(node: FleetNode): { brief: string; text: string } | undefined {
  if (node.limits.noTerminals) {
    return { brief: "no terminals", text: `The owner of ${node.name} does not allow terminals: it runs with \`--no-terminals\`.` };
  }
  return node.online
    ? undefined
    : { brief: "offline", text: `${node.name} is offline. Start \`fleet-node\` there, or choose another Node.` };
}
