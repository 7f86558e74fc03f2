import { clsx } from "clsx";

/** A bar of which a share is filled. The figure must be beside it in words. */
export function Gauge({ label, percent, high }: { label: string; percent: number; high: boolean }) {
  const value = Math.min(100, percent);
  return (
    // biome-ignore lint/a11y/useSemanticElements: browsers do not agree on how a meter element is styled
    <div role="meter" aria-label={label} aria-valuenow={value} className="h-1.5 overflow-hidden rounded-full bg-line">
      <div className={clsx("h-full rounded-full", high ? "bg-danger" : "bg-accent")} style={{ width: `${value}%` }} />
    </div>
  );
}
