import { useMutation, useQuery } from "@tanstack/react-query";
import { api, call } from "@/api/client";
import { count, formatBytes } from "@/lib/format";
import { confirmThen } from "@/ui/Dialogs";
import { Field, Select } from "@/ui/Field";
import { Section } from "@/ui/Page";

const ages = [7, 30, 90, 180, 365];

const effectOf = (days: number) => call(api.GET("/api/retention", { params: { query: { days } } }));

/** How long ended sessions are kept. An age that would delete some at once asks first. */
export function Retention({ days, onChange }: { days: number; onChange: (days: number) => void }) {
  const size = useQuery({ queryKey: ["retention"], queryFn: () => effectOf(0), gcTime: 0 }).data?.databaseBytes;
  const choose = useMutation({
    async mutationFn(chosen: number) {
      const due = chosen === 0 ? 0 : (await effectOf(chosen)).sessions;
      if (due === 0) return onChange(chosen);
      confirmThen({
        title: `Delete ${count(due, "ended session")}?`,
        text: `Sessions that ended over ${count(chosen, "day")} ago are deleted now, with their transcripts. That cannot be undone.`,
        action: "Delete",
        run: async () => onChange(chosen),
      });
    },
  });
  return (
    <Section title="Ended sessions" hint={size === undefined ? undefined : `The database takes ${formatBytes(size)}.`}>
      <Field label="Keep them" hint="One with an open signal or an undelivered prompt stays until you have dealt with that.">
        <Select value={choose.isPending ? choose.variables : days} onChange={(event) => choose.mutate(Number(event.target.value))}>
          <option value={0}>For ever</option>
          {[...new Set([...ages, days])]
            .filter((age) => age > 0)
            .sort((a, b) => a - b)
            .map((age) => (
              <option key={age} value={age}>
                For {count(age, "day")}
              </option>
            ))}
        </Select>
      </Field>
    </Section>
  );
}
