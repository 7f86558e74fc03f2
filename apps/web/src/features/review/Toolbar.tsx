import { useNavigate } from "@tanstack/react-router";
import { Columns2, ListTree, MessageSquarePlus, SlidersHorizontal } from "lucide-react";
import type { ReviewSearch } from "@/app/router";
import { Tally } from "@/features/diff/DiffLine";
import type { Worktree } from "@/features/worktrees/queries";
import { usePhone } from "@/lib/media";
import { Button, IconButton } from "@/ui/Button";
import { Menu, MenuChoices } from "@/ui/Menu";
import { prefersSplit, useReading } from "./context";

interface Props {
  worktree: Worktree;
  /** The list of files is beside the diff. */
  listed: boolean;
  onList: () => void;
  onIgnoreWhitespace: (ignore: boolean) => void;
}

/** What the diff holds, how far the reader has got, and how it is shown. */
export function Toolbar({ worktree, listed, onList, onIgnoreWhitespace }: Props) {
  const { changes, split, ignoreWhitespace, isViewed, canComment, write } = useReading();
  const navigate = useNavigate({ from: "/worktrees/$worktreeId" });
  const phone = usePhone();
  const viewed = changes.items.filter(isViewed).length;
  const { verdict } = worktree.review;
  const reviewed = verdict?.kind === "integrated" ? undefined : verdict?.revision;
  const since = changes.since ?? (reviewed === changes.revision ? undefined : reviewed);
  if (changes.files === 0 && !changes.since) return null;
  const compare = () =>
    navigate({ search: ({ revision }: ReviewSearch) => ({ revision, since: changes.since ? undefined : since }), replace: true });
  return (
    <div className="flex shrink-0 items-center gap-1 border-b px-1 text-sm md:px-2 md:py-1">
      <Button tone="quiet" icon={ListTree} aria-expanded={listed} className="px-2!" onClick={onList}>
        {changes.files.toLocaleString()} {changes.files === 1 ? "file" : "files"}
      </Button>
      <div className="flex h-5 min-w-0 flex-1 flex-wrap items-center gap-x-3 overflow-hidden whitespace-nowrap text-ink-faint text-xs leading-5">
        <span className="flex h-5 items-center">
          <Tally added={changes.additions} removed={changes.deletions} />
        </span>
        {changes.files > 0 && (
          <span>
            {viewed.toLocaleString()} of {changes.files.toLocaleString()} viewed
          </span>
        )}
      </div>
      {since && (
        <Button tone="quiet" aria-pressed={changes.since !== undefined} className="px-2!" onClick={compare}>
          Since last review
        </Button>
      )}
      {!phone && (
        <Button tone="quiet" icon={Columns2} aria-pressed={split} className="px-2!" onClick={() => prefersSplit.set(!split)}>
          Split
        </Button>
      )}
      <Menu trigger={<IconButton label="How the diff is shown" icon={SlidersHorizontal} aria-pressed={ignoreWhitespace || undefined} />}>
        <MenuChoices
          label="Changes of white space"
          value={String(ignoreWhitespace)}
          choices={[
            { value: "false", name: "Show them" },
            { value: "true", name: "Hide them" },
          ]}
          onChange={(value) => onIgnoreWhitespace(value === "true")}
        />
      </Menu>
      {canComment && <IconButton label="Add a note" icon={MessageSquarePlus} onClick={() => write({})} />}
    </div>
  );
}
