import { File, FileQuestion, FileSymlink, Folder, FolderSymlink, Link2Off } from "lucide-react";
import type { FileInfo } from "./queries";

const plain = { file: File, folder: Folder, link: Link2Off, other: FileQuestion };
const linked = { ...plain, file: FileSymlink, folder: FolderSymlink };
const names = { file: "File", folder: "Folder", link: "Link that leads nowhere here", other: "Special file" };

export function FileIcon({ type, symlink }: Pick<FileInfo, "type" | "symlink">) {
  const Icon = (symlink ? linked : plain)[type];
  return <Icon role="img" aria-label={names[type]} className={type === "folder" ? "text-accent" : "text-ink-faint"} />;
}
