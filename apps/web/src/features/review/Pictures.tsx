import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import type { Schema } from "@/api/types";
import type { Side } from "@/features/diff/lines";
import { formatBytes } from "@/lib/format";
import { useReading } from "./context";
import { Failed } from "./Failed";
import { bytesQuery, type ChangedFile } from "./queries";

const maxBytes = 16 << 20;

/** SVG is not among them: it is text, and its lines are what matters. */
export const isPicture = (file: ChangedFile, { size, oldSize }: Schema<"FileDiff">) =>
  /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i.test(file.path) && Math.max(size, oldSize) <= maxBytes;

function Picture({ file, side, size }: { file: ChangedFile; side: Side; size: number }) {
  const bytes = useQuery(bytesQuery(useReading().changes, file, side));
  const [url, setUrl] = useState<string>();
  const [note, setNote] = useState("");
  useEffect(() => {
    if (!bytes.data) return;
    // The URL has this page's origin, so its type must never be one that a browser would open as a page.
    const made = URL.createObjectURL(new Blob([bytes.data], { type: "application/octet-stream" }));
    setUrl(made);
    return () => URL.revokeObjectURL(made);
  }, [bytes.data]);
  const name = side === "old" ? "Before" : "After";
  return (
    <figure className="min-w-0 flex-1 space-y-2 p-3 text-center">
      <Failed what="The picture" query={bytes} />
      <div className="flex h-52 items-center justify-center">
        {url && (
          <img
            src={url}
            alt={`${name}: ${file.path}`}
            onLoad={({ currentTarget }) => setNote(`${currentTarget.naturalWidth} × ${currentTarget.naturalHeight}`)}
            onError={() => {
              setUrl(undefined);
              setNote("not a picture that this browser can show");
            }}
            className="max-h-full max-w-full border bg-sunken"
          />
        )}
      </div>
      <figcaption className="text-ink-faint text-xs">{[name, note, formatBytes(size)].filter(Boolean).join(" · ")}</figcaption>
    </figure>
  );
}

export function Pictures({ file, diff }: { file: ChangedFile; diff: Schema<"FileDiff"> }) {
  return (
    <div className="flex divide-x">
      {file.oldBlob && file.oldBlob !== file.blob && <Picture file={file} side="old" size={diff.oldSize} />}
      {file.blob && <Picture file={file} side="new" size={diff.size} />}
    </div>
  );
}
