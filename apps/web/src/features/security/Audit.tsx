import { useInfiniteQuery } from "@tanstack/react-query";
import { RefreshCw } from "lucide-react";
import { useState } from "react";
import { accessKey } from "@/api/auth";
import { api, call } from "@/api/client";
import type { Schema } from "@/api/types";
import { Badge } from "@/ui/Badge";
import { Button, IconButton } from "@/ui/Button";
import { Select } from "@/ui/Field";
import { Section } from "@/ui/Page";
import { Unread } from "@/ui/Unread";
import { Dotted } from "./Row";
import { byWay } from "./words";

type Category = Schema<"AuditRecord">["category"];

const categories: Category[] = ["security", "decision", "work", "access", "refusal"];
const names: Record<Category, string> = { security: "Security", decision: "Decision", work: "Work", access: "Access", refusal: "Refusal" };

export function Audit() {
  const [category, setCategory] = useState<Category>();
  const query = useInfiniteQuery({
    queryKey: [accessKey, "audit", category],
    queryFn: ({ pageParam }) => call(api.GET("/api/audit", { params: { query: { category, cursor: pageParam || undefined, limit: 25 } } })),
    initialPageParam: "",
    getNextPageParam: (page) => page.next,
    // The page would otherwise shrink and jump while another category loads.
    placeholderData: (previous) => previous,
    gcTime: 0,
  });
  const records = query.data?.pages.flatMap((page) => page.items);
  return (
    <Section
      title="Audit"
      hint="Who changed what."
      action={
        <div className="flex gap-1">
          <IconButton label="Refresh the audit" icon={RefreshCw} onClick={() => query.refetch()} />
          <Select
            aria-label="Category"
            value={category ?? ""}
            onChange={(event) => setCategory(categories.find((one) => one === event.target.value))}
          >
            <option value="">Everything</option>
            {categories.map((one) => (
              <option key={one} value={one}>
                {names[one]}
              </option>
            ))}
          </Select>
        </div>
      }
    >
      {records?.map((record) => (
        <Line key={record.id} record={record} />
      ))}
      {records?.length === 0 && <p className="text-ink-faint">Nothing of this kind has been recorded.</p>}
      {!records || query.error ? (
        <Unread what="The audit" queries={[query]} />
      ) : (
        query.hasNextPage && (
          <div className="py-1.5! text-center">
            <Button tone="quiet" busy={query.isFetchingNextPage} onClick={() => query.fetchNextPage()}>
              Show older
            </Button>
          </div>
        )
      )}
    </Section>
  );
}

function Line({ record: { at, actor, via, category, action, detail } }: { record: Schema<"AuditRecord"> }) {
  const time = (
    <time dateTime={at} className="whitespace-nowrap">
      {new Date(at).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "medium" })}
    </time>
  );
  return (
    <article className="wrap-anywhere py-2.5!">
      <p>{detail}</p>
      <div className="mt-0.5 flex items-start gap-3">
        <p className="min-w-0 flex-1 text-ink-faint text-xs leading-5">
          <Dotted of={[via && via !== "console" && via !== "node" && via !== "rule" ? `${actor}, ${byWay(via)}` : actor, time]} />
        </p>
        <Badge color={category === "refusal" ? "red" : "gray"} title={action}>
          {names[category]}
        </Badge>
      </div>
    </article>
  );
}
