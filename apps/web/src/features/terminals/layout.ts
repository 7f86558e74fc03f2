import { savedStore } from "@/lib/saved";
import { createStore } from "@/lib/store";

export const mostTiles = 9;

export const lastActive = savedStore("terminal-active", "");
export const tiling = savedStore("terminal-tiling", false);
/** The terminals chosen as tiles. One that is not listed stays chosen: its Node may only be away. */
export const tiles = savedStore<string[]>("terminal-tiles", []);

/** The terminal that takes the focus as soon as it can. */
export const focusWanted = createStore("");

export function setTiled(id: string, tiled: boolean) {
  const others = tiles.get().filter((other) => other !== id);
  tiles.set(tiled ? [...others, id].slice(-100) : others);
}

/** Which of the listed terminals are tiles: if too many were chosen, the latest. */
export const tilesAmong = (ids: string[], chosen: string[]) => chosen.filter((id) => ids.includes(id)).slice(-mostTiles);

/** Switches between tabs and tiles. Tiles start with the active terminal among them, and the first time with its neighbours too. */
export function toggleTiling(ids: string[], active: string) {
  tiling.set(!tiling.get());
  if (!tiling.get()) return;
  if (tilesAmong(ids, tiles.get()).length < 2) tiles.set(ids.slice(Math.max(0, ids.indexOf(active) - 3)).slice(0, 4));
  setTiled(active, true);
}
