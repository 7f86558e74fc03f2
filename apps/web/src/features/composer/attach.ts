import { type RefObject, useEffect, useEffectEvent, useState } from "react";
import { keepBlob } from "./blobs";
import type { DraftStore } from "./drafts";
import { refusal } from "./message";

export interface Offered {
  file: File;
  folder?: FileSystemEntry;
}

export function offeredBy(transfer: DataTransfer): Offered[] {
  return [...transfer.items].flatMap((item) => {
    const file = item.getAsFile();
    const entry = item.webkitGetAsEntry();
    return file ? [{ file, folder: entry?.isDirectory ? entry : undefined }] : [];
  });
}

export const detach = (draft: DraftStore, id: string) => draft.write({ files: draft.get().message.files.filter((file) => file.id !== id) });

/** Adds to a draft the files that it can take, and says why it cannot take each of the others. */
export function attach(draft: DraftStore, offered: Offered[], refuse: (why: string) => void) {
  for (const { file, folder } of offered) {
    const { files } = draft.get().message;
    const why = refusal(file, files.length, Boolean(folder));
    if (why) {
      refuse(why);
      continue;
    }
    const id = crypto.randomUUID();
    keepBlob(id, file).catch(() => {
      detach(draft, id);
      refuse(`${file.name} cannot be read. If it is a folder, attach the files in it instead.`);
    });
    draft.write({ files: [...files, { id, name: file.name, type: file.type, size: file.size }] });
  }
}

/** Takes files that are dropped anywhere on the page, unless a dialog covers the element. Returns whether some are over it. */
export function useFileDrop(element: RefObject<HTMLElement | null>, onDrop: (offered: Offered[]) => void): boolean {
  const [over, setOver] = useState(false);
  const handle = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault(); // or the browser would open the file
    const onTop = [...document.querySelectorAll("dialog[open]")].at(-1) ?? document.body;
    if (!onTop.contains(element.current)) return;
    setOver(event.type === "dragover" || (event.type === "dragleave" && event.relatedTarget !== null));
    if (event.type === "drop") onDrop(offeredBy(event.dataTransfer));
  });
  useEffect(() => {
    const stop = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"] as const) addEventListener(type, (event) => handle(event), stop);
    return () => stop.abort();
  }, []);
  return over;
}
