import { cache } from "@/api/cache";
import { signInHooks } from "@/api/client";
import type { Schema } from "@/api/types";
import type { Offered } from "@/features/composer/attach";
import { sentence } from "@/lib/format";
import { createStore } from "@/lib/store";
import { toastError } from "@/ui/toasts";
import { join } from "./paths";
import { infoQuery, rawURL, refresh } from "./queries";
import type { Root } from "./root";

const maxBytes = 2 * 2 ** 30;
const maxUploads = 1000;
const atOnce = 3;

export interface Upload {
  id: number;
  root: Root;
  path: string;
  file: File;
  overwrite?: boolean;
  state: "waiting" | "sending" | "done" | "exists" | "failed";
  sent: number;
  problem?: string;
  request?: XMLHttpRequest;
}

/** They carry on while the person is on another screen. */
export const uploads = createStore<Upload[]>([]);
let made = 0;

export const isActive = ({ state }: Upload) => state === "waiting" || state === "sending";

function update(id: number, change: Partial<Upload>) {
  uploads.set(uploads.get().map((other) => (other.id === id ? { ...other, ...change } : other)));
}

const warn = (event: Event) => event.preventDefault();

function next() {
  const all = uploads.get();
  if (all.some(isActive)) addEventListener("beforeunload", warn);
  else removeEventListener("beforeunload", warn);
  const room = atOnce - all.filter(({ state }) => state === "sending").length;
  for (const job of all.filter(({ state }) => state === "waiting").slice(0, room)) {
    const request = new XMLHttpRequest(); // fetch says nothing of progress
    update(job.id, { state: "sending", request });
    send(job, request).then((outcome) => {
      update(job.id, outcome);
      next();
      if (outcome.state === "failed" && !location.pathname.includes("/files/"))
        toastError(`${job.file.name} was not uploaded. ${outcome.problem}`);
      if (!uploads.get().some((other) => other.root.id === job.root.id && isActive(other))) refresh(job.root);
    });
  }
}

async function send({ id, root, path, file, overwrite }: Upload, request: XMLHttpRequest): Promise<Partial<Upload>> {
  if (file.size > maxBytes) return { state: "failed", problem: "It is larger than the 2 GB that an upload can have." };
  // A browser may send all of a large file before it reads a refusal.
  if (!overwrite && file.size > 1 << 20 && (await cache.fetchQuery(infoQuery(root, path)).catch(() => {}))) return { state: "exists" };
  if (!uploads.get().some((other) => other.id === id)) return {};
  request.open("PUT", rawURL(root, { path, overwrite: String(Boolean(overwrite)) }));
  request.setRequestHeader("X-CSRF-Token", signInHooks.csrfToken() ?? "");
  request.responseType = "json";
  request.upload.onprogress = ({ loaded }) => update(id, { sent: loaded });
  await new Promise((resolve) => {
    request.onloadend = resolve;
    request.send(file);
  });
  const problem: Schema<"Problem"> | null = request.getResponseHeader("Fleet-Api") ? request.response : null;
  if (problem && request.status === 201) return { state: "done", sent: file.size };
  if (problem?.code === "exists") return { state: "exists" };
  if (problem) return { state: "failed", problem: sentence(problem.detail) };
  return {
    state: "failed",
    problem: request.status === 413 ? "A proxy in front of the Host refused it as too large." : "The connection to the Host broke.",
  };
}

/** Adds a file to the queue, if that has room. */
export function upload(root: Root, path: string, file: File): boolean {
  const earlier = uploads.get().some(isActive) ? uploads.get() : uploads.get().filter(({ state }) => state !== "done");
  if (earlier.length >= maxUploads) {
    toastError(`At most ${maxUploads} files can be uploaded together, and the rest were left out. Upload an archive instead.`);
    return false;
  }
  uploads.set([...earlier, { id: made++, root, path, file, state: "waiting", sent: 0 }]);
  next();
  return true;
}

export function retry({ id, state, overwrite }: Upload) {
  update(id, { state: "waiting", sent: 0, overwrite: overwrite || state === "exists" });
  next();
}

/** Takes uploads off the list, and stops those that are under way. */
export function dismiss(jobs: Upload[]) {
  uploads.set(uploads.get().filter(({ id }) => !jobs.some((job) => job.id === id)));
  for (const { request } of jobs) request?.abort();
  next();
}

/** The files in a dropped folder, but not git's own, which the Node would refuse one by one. */
async function* filesIn(entry: FileSystemEntry, path: string): AsyncGenerator<[string, File]> {
  if (entry.isFile) return yield [path, await new Promise<File>((...ends) => (entry as FileSystemFileEntry).file(...ends))];
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  for (;;) {
    const batch = await new Promise<FileSystemEntry[]>((...ends) => reader.readEntries(...ends));
    if (batch.length === 0) return;
    for (const child of batch) if (child.name !== ".git") yield* filesIn(child, join(path, child.name));
  }
}

export async function uploadDropped(root: Root, folder: string, offered: Offered[]) {
  const found: [string, File][] = [];
  try {
    for (const { file, folder: entry } of offered) {
      if (!entry) found.push([file.name, file]);
      else for await (const inner of filesIn(entry, file.name)) if (found.push(inner) > maxUploads) break;
    }
  } catch {
    return toastError("The browser cannot read what was dropped, so nothing was uploaded.");
  }
  if (found.length > maxUploads) return toastError(`At most ${maxUploads} files can be uploaded together. Upload an archive instead.`);
  found.every(([path, file]) => upload(root, join(folder, path), file));
}
