import type { Schema } from "@/api/types";
import { Visible } from "./Visible";

/** A ruling's rules, as they were then, and its reason. */
export function Why({ ruling: { rules = [], reason } }: { ruling: Schema<"Ruling"> }) {
  const named = rules.map(({ id, text }) => `${id === "draft" ? "This rule" : "Rule"}: ${text}`);
  return <Visible text={[...named, reason].filter(Boolean).join("; ") || "No rule allows it."} />;
}
