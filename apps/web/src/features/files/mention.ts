/** A mention that is being typed. */
export interface Typed {
  /** Where its @ is. */
  start: number;
  query: string;
  type?: "file" | "folder";
}

// An @ within a word, as in an e-mail address, begins none.
const typing = /(?<=^|[\s([{，。、：（])@(?:(file|folder):)?(?:"([^"\n]{0,200})|([^\s"@]{0,200}))$/;

/** The mention that ends at the caret, if one does. */
export function typedAt(text: string, caret: number): Typed | undefined {
  const match = typing.exec(text.slice(Math.max(caret - 220, 0), caret));
  if (!match) return undefined;
  const [whole, type, quoted, bare = ""] = match;
  return { start: caret - whole.length, query: quoted ?? bare, type: type as Typed["type"] };
}

/**
 * A path as agents take it. Claude attaches the file for `@path` and `@"a path"`, though not for a backslash before
 * a space, and the others hand the words to their model. With `open`, the quotes are left for more to be typed.
 */
export function mentionOf(path: string, folder: boolean, open = false): string {
  const whole = folder ? `${path}/` : path;
  // Quotes also keep a # from being read as a range of lines, and a name such as file:a from being read as a filter.
  if (/^[\p{L}\p{M}\p{N}_./+-]+$/u.test(whole)) return `@${whole}`;
  return `@${JSON.stringify(whole).slice(0, open ? -1 : undefined)}`;
}

/** What a picked path replaces after the caret: the rest of a mention that is being changed, but no word of the sentence. */
export function restOfMention(after: string, picked: string): string {
  const [whole = "", rest = ""] = /^([\p{L}\p{N}_./+-]*[\p{L}\p{N}_/])?"? ?/u.exec(after) ?? [];
  return /[./]/.test(rest) || picked.endsWith(rest) ? whole : "";
}
