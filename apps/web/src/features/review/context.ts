import { createContext, use, useSyncExternalStore } from "react";
import { savedStore } from "@/lib/saved";
import type { Store } from "@/lib/store";
import type { Anchor } from "./drafts";
import type { ChangedFile, Changes } from "./queries";
import type { Lines, Remark } from "./remarks";

export const prefersSplit = savedStore("diff-split", false);
export const hidesFiles = savedStore("diff-hide-files", false);

/** A place in the diff. With no path it is the top. */
export interface Target {
  path?: string;
  lines?: Lines;
  remarkId?: string;
}

/** What the reader has done to one file. It outlasts the file's place on screen. */
export interface FileState {
  /** Overrides the fold that comes with being viewed. */
  folded?: boolean;
  /** It is very large, and has been asked for. */
  asked?: boolean;
  revealed?: Lines[];
}

/** What the parts of a review's screen share. */
export interface Reading {
  changes: Changes;
  remarks: Map<string, Remark[]>;
  split: boolean;
  ignoreWhitespace: boolean;
  canComment: boolean;
  states: Store<Record<string, FileState>>;
  /** The lines that are picked out. */
  selection: Store<Target>;
  /** Where the diff was last told to go. What is there is rendered, in sight or not. */
  target: Store<Target>;
  /** The path of the file that is being read. */
  current: Store<string>;
  isViewed: (file: ChangedFile) => boolean;
  setViewed: (file: ChangedFile, viewed: boolean) => void;
  go: (target: Target) => void;
  /** Picks lines out, and puts them in the URL. */
  select: (target: Target) => void;
  /** Opens a box for a new comment. */
  write: (anchor: Omit<Anchor, "revision" | "since">) => void;
}

export const ReadingContext = createContext<Reading | undefined>(undefined);

export const useReading = () => use(ReadingContext) as Reading;

/** A part of a store's value. It renders again only when that part changes. */
export const usePart = <T, Part>(store: Store<T>, part: (value: T) => Part) =>
  useSyncExternalStore(store.subscribe, () => part(store.get()));

export const changeState = (states: Reading["states"], path: string, change: FileState) =>
  states.set({ ...states.get(), [path]: { ...states.get()[path], ...change } });
