import { useQuery } from "@tanstack/react-query";
import { cache } from "./cache";
import { hasCode } from "./client";
import type { liveList } from "./live";
import { onChange, type ValueOf } from "./stream";

/**
 * Keeps up with approvals, or with questions. A transcript's copy of one reads as pending until the agent is told,
 * which waits for an offline Node, so one that has left the `list` of those that are open is read by itself.
 */
export function latestOf<R extends "approval" | "question">(
  resource: R,
  list: ReturnType<typeof liveList<R>>,
  isOpen: (item: ValueOf<R>) => boolean,
  read: (id: string) => Promise<ValueOf<R>>,
) {
  type Item = ValueOf<R>;
  function remember(item: Item) {
    const key = [resource, item.id];
    const held = cache.getQueryData<Item>(key);
    if (cache.getQueryState(key) && !(held && !isOpen(held) && isOpen(item))) cache.setQueryData(key, item);
  }
  onChange(resource, ({ value }) => value && remember(value));
  return {
    useLatest(item: Item): Item {
      const { id } = item;
      const listed = useQuery({ ...list.query(), select: (open) => open.some((other) => other.id === id) }).data;
      const { data } = useQuery({
        queryKey: [resource, id],
        queryFn: () => read(id),
        enabled: isOpen(item) && listed === false,
        gcTime: 0,
      });
      return item.status === "pending" && data && !isOpen(data) ? data : item;
    },
    /** Shows the reply to an answer, without waiting for the stream to say the same. */
    answered: (item: Item) => remember(list.put(item)),
    refused(error: unknown) {
      if (hasCode(error, "already_decided")) void cache.invalidateQueries(list.query());
    },
  };
}
