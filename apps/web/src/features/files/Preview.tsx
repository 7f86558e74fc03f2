import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { Code, Download, File, FileQuestion } from "lucide-react";
import { useMemo, useState } from "react";
import { formatBytes } from "@/lib/format";
import { Button, buttonClass, iconButtonClass } from "@/ui/Button";
import { Empty, Notice } from "@/ui/Notice";
import { Ago } from "@/ui/Time";
import { Unread } from "@/ui/Unread";
import { Document } from "./Document";
import { readLines } from "./lines";
import { PathActions } from "./PathActions";
import { useBrowsing } from "./place";
import { contentQuery, type FileInfo, previewBytes, rawURL, versionOf } from "./queries";
import { Source } from "./Source";

const maxLines = 10_000;
const maxImageBytes = 50 << 20;

interface Props {
  path: string;
  file: FileInfo;
}

export function Preview({ path, file }: Props) {
  const { root, at } = useBrowsing();
  const search = useSearch({ from: "/files/$kind/$id" });
  const navigate = useNavigate();
  const lines = readLines(search.line);
  const twoWays = /\.(md|markdown|svg)$/i.test(path);
  const source = search.view === "source" || lines !== undefined;
  return (
    <section aria-label="Preview" className="flex min-w-0 flex-1 flex-col">
      <div className="flex h-10 touch:h-12 shrink-0 items-center border-b pr-2 pl-4 md:gap-1 md:pr-3 md:pl-5">
        <p className="min-w-0 flex-1 truncate text-ink-faint text-xs">
          {file.type === "file" && `${formatBytes(file.size)} · `}
          {file.modifiedAt && <Ago time={file.modifiedAt} />}
        </p>
        {twoWays && (
          <Button
            tone="quiet"
            icon={Code}
            aria-pressed={source}
            onClick={() => navigate({ ...at(path, { view: source ? undefined : "source" }), replace: true })}
          >
            Source
          </Button>
        )}
        <PathActions path={path} lines={lines} />
        {file.type === "file" && (
          <a href={rawURL(root, { path, download: "true" })} download aria-label="Download" title="Download" className={iconButtonClass()}>
            <Download />
          </a>
        )}
      </div>
      {file.type !== "file" ? (
        <Empty
          icon={FileQuestion}
          title="This cannot be opened"
          text="It is a pipe, a socket or a device, or a link that leads nowhere in this folder."
        />
      ) : file.size === 0 ? (
        <Empty icon={File} title="This file is empty" text="There is nothing in it to show." />
      ) : /\.(png|jpe?g|gif|webp|avif|bmp|ico)$/i.test(path) || (/\.svg$/i.test(path) && !source) ? (
        <Picture key={versionOf(file)} path={path} file={file} />
      ) : (
        <Content path={path} file={file} rendered={twoWays && !source} lines={lines} />
      )}
    </section>
  );
}

function NoPreview({ path, text }: { path: string; text: string }) {
  const { root } = useBrowsing();
  return (
    <Empty icon={File} title="No preview" text={text}>
      <a href={rawURL(root, { path, download: "true" })} download className={buttonClass("primary")}>
        <Download />
        Download it
      </a>
    </Empty>
  );
}

// Always by the file's own URL. A blob's URL would have this origin and none of the headers that keep an SVG from running.
function Picture({ path, file }: Props) {
  const { root } = useBrowsing();
  const [size, setSize] = useState("");
  const [failed, setFailed] = useState(false);
  if (file.size > maxImageBytes) return <NoPreview path={path} text="This image is too large to show here." />;
  if (failed) return <NoPreview path={path} text="This did not load as an image." />;
  return (
    <figure className="flex min-h-0 flex-1 flex-col items-center justify-center gap-2 bg-canvas p-4">
      <img
        src={rawURL(root, { path, v: versionOf(file) })}
        alt={file.name}
        className="min-h-0 max-w-full bg-[repeating-conic-gradient(var(--color-line)_0_25%,var(--color-surface)_0_50%)] bg-size-[16px_16px] object-scale-down"
        onLoad={({ currentTarget: image }) => setSize(`${image.naturalWidth} × ${image.naturalHeight}`)}
        onError={() => setFailed(true)}
      />
      <figcaption className="h-4 shrink-0 text-ink-faint text-xs tabular-nums">{size}</figcaption>
    </figure>
  );
}

function Content({ path, file, rendered, lines: picked }: Props & { rendered: boolean; lines?: [number, number] }) {
  const { root } = useBrowsing();
  // A file that changes keeps its place until the new text has come.
  const content = useQuery({ ...contentQuery(root, path, file), placeholderData: keepPreviousData });
  const text = content.data?.text;
  const all = useMemo(() => text?.replace(/\r?\n$/, "").split(/\r?\n/) ?? [], [text]);
  const lines = useMemo(() => all.slice(0, maxLines), [all]);
  if (!content.data) return <Unread what="This file" queries={[content]} />;
  if (content.data.image) return <Picture path={path} file={file} />;
  if (text === undefined) return <NoPreview path={path} text="This file is neither text nor an image." />;
  const part = all.length > maxLines ? `${maxLines.toLocaleString()} lines` : file.size > previewBytes && formatBytes(previewBytes);
  return (
    <>
      {part && <Notice className="m-2 shrink-0 text-sm">{`Only the first ${part} are shown. Download the file for the rest.`}</Notice>}
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls */}
      <article key={String(rendered)} tabIndex={0} aria-label="Contents" className="min-h-0 flex-1 overflow-y-auto -outline-offset-2">
        {rendered ? <Document path={path} text={lines.join("\n")} /> : <Source path={path} lines={lines} picked={picked} />}
      </article>
    </>
  );
}
