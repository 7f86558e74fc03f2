export const join = (folder: string, name: string) => (folder ? `${folder}/${name}` : name);

export const parentOf = (path: string) => path.slice(0, Math.max(path.lastIndexOf("/"), 0));

export const nameOf = (path: string) => path.slice(path.lastIndexOf("/") + 1);

/** A name as it is safe to show: what is invisible, reorders text or stands for a byte that is not UTF-8 becomes a mark. */
export const shown = (name: string) => name.replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069\uEF80-\uEFFF]/gu, (c) => (c === "\n" ? "↵" : "�"));

function decode(text: string) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a bare % is itself
  }
}

/** Where a link in a file leads, if that is within the root. As on a forge, / is the top. */
export function resolveLink(from: string, href: string): { path: string; fragment: string } | undefined {
  if (!href || /^([a-z][a-z\d+.-]*:|\/\/)/i.test(href)) return undefined;
  const [, target = "", fragment = ""] = /^([^?#]*)[^#]*#?(.*)$/s.exec(href) ?? [];
  if (!target) return { path: from, fragment: decode(fragment) };
  const names = target.startsWith("/") ? [] : from.split("/").slice(0, -1);
  for (const name of decode(target).split("/")) {
    if (name === ".." && names.pop() === undefined) return undefined;
    if (name !== "" && name !== "." && name !== "..") names.push(name);
  }
  return { path: names.join("/"), fragment: decode(fragment) };
}
