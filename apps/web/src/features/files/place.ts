import { createContext, use } from "react";
import { type FilesSearch, filesAt, type Root } from "./root";

/** The root that is being browsed, and the session from which the person came. */
export const Browsing = createContext<{ root: Root; session?: string }>({ root: { kind: "placements", id: "" } });

export function useBrowsing() {
  const { root, session } = use(Browsing);
  return { root, session, at: (path: string, more?: FilesSearch) => filesAt(root, { path, session, ...more }) };
}
