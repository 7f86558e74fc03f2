import type { UseQueryResult } from "@tanstack/react-query";
import { Button } from "@/ui/Button";
import { Prose } from "@/ui/Notice";

/** A line that says why a part of the screen did not load, if it did not. */
export function Failed({
  what,
  query,
}: {
  what: string;
  query: Pick<UseQueryResult, "error" | "isFetching"> & { refetch: () => unknown };
}) {
  return (
    query.error && (
      <div role="alert" className="flex items-center gap-3 bg-danger-wash px-3 py-2 text-danger">
        <p className="min-w-0 flex-1">
          <Prose text={`${what} did not load. ${query.error.message}`} />
        </p>
        <Button busy={query.isFetching} onClick={() => query.refetch()}>
          Try again
        </Button>
      </div>
    )
  );
}
