import type { UseQueryResult } from "@tanstack/react-query";
import { CloudOff } from "lucide-react";
import { Button } from "./Button";
import { Empty, Loading } from "./Notice";

type Read = Pick<UseQueryResult, "error" | "isFetching"> & { refetch: () => unknown };

/** Stands in for what needs these reads: a spinner, or the error of one that failed and a way to try again. */
export function Unread({ what, queries }: { what: string; queries: Read[] }) {
  const failed = queries.filter((query) => query.error);
  return failed[0]?.error ? (
    <Empty icon={CloudOff} title={`${what} did not load`} text={failed[0].error.message}>
      <Button busy={failed[0].isFetching} onClick={() => Promise.all(failed.map((query) => query.refetch()))}>
        Try again
      </Button>
    </Empty>
  ) : (
    <Loading />
  );
}
