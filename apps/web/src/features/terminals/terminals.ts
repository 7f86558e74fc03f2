import { cache } from "@/api/cache";
import { api, byId, call, hasCode, readAll } from "@/api/client";
import { liveList } from "@/api/live";
import { nodes } from "@/api/resources";
import type { Schema } from "@/api/types";
import { confirmThen } from "@/ui/Dialogs";
import { toast, toastError } from "@/ui/toasts";
import { dismiss, remains } from "./remains";

export type Terminal = Schema<"Terminal">;

export const terminals = liveList({
  resource: "terminal",
  idOf: (terminal) => terminal.id,
  read: () => readAll((query) => api.GET("/api/terminals", { params: { query } })),
});

export const doingOf = (terminal: Terminal) => terminal.title || terminal.command || terminal.program;

export const labelOf = (terminal: Terminal) => terminal.name || doingOf(terminal);

export const rename = async ({ id }: Terminal, name: string) =>
  terminals.put(await call(api.PATCH("/api/terminals/{id}", { params: byId(id), body: { name: name.trim() } })));

/** Closes a terminal, asking first if that would end a program. */
export async function closeTerminal({ id, exitCode }: Terminal) {
  const params = byId(id);
  // A failure may be listed still, and would be back after a reload.
  if (remains.get().has(id) && !exitCode) return dismiss(id);
  const run = () => call(api.DELETE("/api/terminals/{id}", { params })).then(() => dismiss(id));
  try {
    if (exitCode) return await run();
    const now = await call(api.GET("/api/terminals/{id}", { params }));
    const unknown = (await cache.ensureQueryData(nodes.query())).find((node) => node.id === now.nodeId)?.os === "windows";
    if (now.ended || now.kind === "tmux" || (now.kind === "shell" && !now.busy && !unknown)) return void (await run());
    const what = (now.kind === "agent" ? now.program : now.busy && now.command) || "";
    const text = what
      ? `\`${what.slice(0, 200).replaceAll("`", "'")}\` is still running, and will be ended.`
      : "Whatever runs in it will be ended.";
    confirmThen({ title: `Close ${labelOf(now)}?`, action: "Close the terminal", text, run });
  } catch (error) {
    if (hasCode(error, "not_found")) dismiss(id);
    else toastError(error);
  }
}

export const copy = (text: string, said?: string) =>
  navigator.clipboard.writeText(text).then(
    () => said && toast(said),
    () => toastError("The browser refused to copy. Allow this site to use the clipboard, and try again."),
  );
