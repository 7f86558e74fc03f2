/** A tool's arguments, ready to show. Between them, the two parts leave nothing out. */
export interface Input {
  command?: string;
  /** The other arguments. One with no name is the whole of an input that is not an object. */
  fields: [name: string, value: string][];
}

const asText = (value: unknown) => (typeof value === "string" ? value : JSON.stringify(value, null, 2));

/** Quotes as a shell would need, so that it is plain where each argument ends. */
const quote = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`);

function asCommand(value: unknown): string | undefined {
  if (Array.isArray(value) && value.every((word) => typeof word === "string")) return value.map(quote).join(" ");
  return typeof value === "string" ? value : undefined;
}

/** `judged` is the command as rules see it. Where the input has it in another form, such as inside `bash -c`, both are shown. */
export function readInput(input: unknown, judged?: string): Input {
  const { command, fields } = readFields(input);
  if (!judged || judged === command) return { command, fields };
  return { command: judged, fields: command ? [["as given", command], ...fields] : fields };
}

function readFields(input: unknown): Input {
  if (input === null || input === undefined) return { fields: [] };
  if (typeof input !== "object" || Array.isArray(input)) return { fields: [["", asText(input)]] };
  const command = ("command" in input && asCommand(input.command)) || undefined;
  // Copilot also lists the parts of its command.
  const repeats = (name: string, value: unknown) =>
    name === "command" || (name === "commands" && Array.isArray(value) && value.every((part) => command?.includes(part)));
  const others = Object.entries(input).filter(([name, value]) => !command || !repeats(name, value));
  return { command, fields: others.map(([name, value]) => [name, asText(value)]) };
}

/** Whether a unified diff, which Copilot sends beside a file's two texts, names no other file and changes no line that those lack. */
export function isPatchOf(patch: string, { path, oldText, newText }: { path: string; oldText: string; newText: string }): boolean {
  const start = patch.indexOf("\n@@ ");
  if (start < 0 || !patch.slice(0, start).includes(path)) return false;
  const lines = { "-": new Set(oldText.split("\n")), "+": new Set(newText.split("\n")) };
  return patch
    .slice(start)
    .split("\n")
    .every((line) => (line[0] === "+" || line[0] === "-" ? lines[line[0]].has(line.slice(1)) : /^($| |@@ |\\)/.test(line)));
}

/** A path without the folder that is shown beside it. One that is, or may lead, outside that folder stays whole. */
export function pathWithin(folder: string | undefined, path: string): string {
  const rest = folder && path.startsWith(folder) ? path.slice(folder.length) : "";
  const separator = folder?.startsWith("/") ? /^\/[^/]/ : /^[\\/][^\\/]/;
  return separator.test(rest) && !rest.includes("..") ? rest.slice(1) : path;
}
