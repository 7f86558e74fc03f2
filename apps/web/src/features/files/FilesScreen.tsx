import { useQuery } from "@tanstack/react-query";
import { useParams, useSearch } from "@tanstack/react-router";
import { clsx } from "clsx";
import { Compass } from "lucide-react";
import { useEffect, useMemo, useRef } from "react";
import { useCan } from "@/api/auth";
import { hasCode } from "@/api/client";
import { useSessions } from "@/api/resources";
import { useFileDrop } from "@/features/composer/attach";
import { useWide } from "@/lib/media";
import { Empty } from "@/ui/Notice";
import { Unread } from "@/ui/Unread";
import { FileList } from "./FileList";
import { FilesHeader } from "./FilesHeader";
import { Preview } from "./Preview";
import { nameOf, parentOf, shown } from "./paths";
import { Browsing } from "./place";
import { infoQuery, knownInfo, refresh } from "./queries";
import { type Root, rootOf } from "./root";
import { UploadTray } from "./UploadTray";
import { uploadDropped } from "./uploads";
import { useRoots } from "./useRoots";

const kinds = ["placements", "worktrees", "roots"] as const;

export default function FilesScreen() {
  const params = useParams({ from: "/files/$kind/$id" });
  const { session } = useSearch({ from: "/files/$kind/$id" });
  const kind = kinds.find((known) => known === params.kind);
  const browsing = useMemo(() => kind && { root: { kind, id: params.id }, session }, [kind, params.id, session]);
  return browsing ? (
    <Browsing value={browsing}>
      <Browser root={browsing.root} />
    </Browsing>
  ) : (
    <Empty icon={Compass} title="There is no such page" text="Check the address for a typing mistake." />
  );
}

/** Reads the files again when they may have changed: an agent here has stopped working, or their Node is back. */
function useRefreshing(root: Root, online?: boolean) {
  const working = useSessions()?.filter((session) => rootOf(session).id === root.id && session.state === "running").length ?? 0;
  const before = useRef({ working, online });
  useEffect(() => {
    if (working < before.current.working || (online && before.current.online === false)) refresh(root);
    before.current = { working, online };
  }, [root, working, online]);
}

function Browser({ root }: { root: Root }) {
  const search = useSearch({ from: "/files/$kind/$id" });
  const path = (search.path ?? "").replace(/^\/+|\/+$/g, "");
  const named = useRoots().roots?.find(({ id }) => id === root.id);
  const info = useQuery({ ...infoQuery(root, path), placeholderData: () => knownInfo(root, path) });
  useRefreshing(root, named?.node?.online);
  const file = hasCode(info.error, "not_found", "forbidden") ? undefined : info.data;
  const isFolder = file?.type === "folder";
  const folder = isFolder ? path : parentOf(path);
  const wide = useWide();

  const area = useRef<HTMLDivElement>(null);
  // An upload has nowhere to go until the path is known to be a file or a folder.
  const uploads = useCan("approve") && file !== undefined && !named?.node?.limits.noTerminals;
  const dropping = useFileDrop(area, (offered) => uploads && uploadDropped(root, folder, offered));
  return (
    <>
      <FilesHeader named={named} path={path} uploadTo={uploads ? folder : undefined} />
      <div ref={area} className="relative flex min-h-0 flex-1">
        {file && (isFolder || wide) && (
          <div className={clsx("flex min-w-0 flex-col", isFolder ? "flex-1" : "w-64 shrink-0 border-r")}>
            <FileList key={folder} folder={folder} open={isFolder ? undefined : nameOf(path)} uploads={uploads} />
          </div>
        )}
        {!file ? <Unread what="This file or folder" queries={[info]} /> : !isFolder && <Preview key={path} path={path} file={file} />}
        {dropping && uploads && (
          <p className="wrap-anywhere pointer-events-none absolute inset-2 z-10 grid place-items-center rounded-lg border-2 border-accent border-dashed bg-accent-wash p-4 font-medium text-accent">
            Drop to upload to {shown(folder) || named?.name}
          </p>
        )}
      </div>
      <UploadTray />
    </>
  );
}
