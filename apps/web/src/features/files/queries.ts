import { infiniteQueryOptions, queryOptions } from "@tanstack/react-query";
import { cache } from "@/api/cache";
import { api, call } from "@/api/client";
import type { Schema } from "@/api/types";
import { baseURL } from "@/lib/base";
import { join, parentOf } from "./paths";
import type { Root } from "./root";

export type FileInfo = Schema<"File">;

/** How much of a file a preview shows. */
export const previewBytes = 512 << 10;

// The routes of every kind of root are alike.
const route = <Rest extends string>({ kind }: Root, rest: Rest) => `/api/${kind}/{id}/files${rest}` as `/api/placements/{id}/files${Rest}`;

const keyOf = ({ kind, id }: Root) => ["files", kind, id];

// The stream says nothing of files, so they are read again whenever they come back into view.
const unwatched = { staleTime: 0, gcTime: 60_000 };

export const refresh = (root: Root) => cache.invalidateQueries({ queryKey: keyOf(root) });

export function rawURL({ kind, id }: Root, query: Record<string, string>) {
  return new URL(`api/${kind}/${encodeURIComponent(id)}/files/raw?${new URLSearchParams(query)}`, baseURL).href;
}

export const versionOf = (file: FileInfo) => `${file.modifiedAt}/${file.size}`;

export const infoQuery = (root: Root, path: string) =>
  queryOptions({
    ...unwatched,
    queryKey: [...keyOf(root), "info", path],
    queryFn: () => call(api.GET(route(root, "/info"), { params: { path: { id: root.id }, query: { path } } })),
  });

export const listQuery = (root: Root, path: string, match = "") =>
  infiniteQueryOptions({
    ...unwatched,
    queryKey: [...keyOf(root), "list", path, match],
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page: Schema<"FileList">) => page.next,
    queryFn: ({ pageParam: cursor }) =>
      call(api.GET(route(root, ""), { params: { path: { id: root.id }, query: { path, match, cursor, limit: cursor ? 1000 : 200 } } })),
  });

/** What the lists that were read say of a path, so that opening it need not wait to be told. */
export function knownInfo(root: Root, path: string): FileInfo | undefined {
  const lists = (folder: string) => cache.getQueriesData<{ pages: Schema<"FileList">[] }>({ queryKey: [...keyOf(root), "list", folder] });
  if (path === "" || lists(path).some(([, list]) => list)) return { name: path, type: "folder", size: 0 };
  const folder = parentOf(path);
  return lists(folder)
    .flatMap(([, list]) => list?.pages.flatMap(({ items }) => items) ?? [])
    .find(({ name }) => join(folder, name) === path);
}

export const findQuery = (root: Root, q: string, type?: "file" | "folder") =>
  queryOptions({
    ...unwatched,
    gcTime: 0, // or Enter could take a file that has since gone
    retry: false,
    queryKey: [...keyOf(root), "find", q, type],
    queryFn: () => call(api.GET(route(root, "/find"), { params: { path: { id: root.id }, query: { q, type, limit: 30 } } })),
  });

/** The start of a file: its text, or else whether it is an image. */
export const contentQuery = (root: Root, path: string, file: FileInfo) =>
  queryOptions({
    gcTime: 60_000,
    queryKey: [...keyOf(root), "content", path, versionOf(file)],
    async queryFn(): Promise<{ text?: string; image?: boolean }> {
      const { data = new ArrayBuffer(0), response } = await api.GET(route(root, "/raw"), {
        params: { path: { id: root.id }, query: { path } },
        headers: { Range: `bytes=0-${previewBytes - 1}` },
        parseAs: "arrayBuffer",
      });
      const type = response.headers.get("Content-Type") ?? "";
      const charset = /charset=(utf-16[bl]e)/.exec(type)?.[1];
      if (!charset && new Uint8Array(data).includes(0)) return { image: type.startsWith("image/") };
      if (type.startsWith("application/") && /^%PDF-/.test(new TextDecoder().decode(data.slice(0, 5)))) return {};
      // As a stream, so that a character that the range cut in two is left out.
      return { text: new TextDecoder(charset).decode(data, { stream: true }) };
    },
  });
