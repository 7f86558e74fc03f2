import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { api, readAll } from "@/api/client";
import { liveList } from "@/api/live";
import type { Schema } from "@/api/types";

export type Rule = Schema<"Rule">;
export type Draft = Schema<"RuleRequest">;
export type Ruling = Schema<"Ruling">;
export type Effect = Draft["effect"];

export const rules = liveList({
  resource: "rule",
  idOf: (rule) => rule.id,
  read: () => readAll((query) => api.GET("/api/rules", { params: { query } })),
});

/** Changes whenever the saved rules do, so that what was tried against them is tried again. */
export const useRulesVersion = () =>
  useQuery({ ...rules.query(), select: (all) => `${all.length} ${Math.max(0, ...all.map((rule) => rule.rev))}` }).data;

export const kinds: Record<string, string> = {
  execute: "Commands",
  edit: "Edits",
  read: "Reads",
  delete: "Deletions",
  move: "Moves",
  search: "Searches",
  fetch: "Web requests",
  think: "Thinking tools",
  switch_mode: "Changes of mode",
  other: "Other tools",
};

/** A value as it was when the typing last paused. */
export function usePaused<T>(value: T): T {
  const text = JSON.stringify(value);
  const [paused, setPaused] = useState({ value });
  useEffect(() => {
    const timer = setTimeout(() => setPaused({ value }), 250);
    return () => clearTimeout(timer);
  }, [text]);
  return paused.value;
}
