/** Wider patterns for an exact command, the narrowest first: `go test ./...` gives `go test *` and `go *`. */
export function widerCommands(command: string): string[] {
  const [program, second] = command.split(" ");
  if (!program || program.includes("'")) return [];
  const subcommand = second && /^[a-z][\w:-]*$/i.test(second) ? [`${program} ${second} *`] : [];
  return [...subcommand, `${program} *`];
}

/** Wider globs for an exact path: its folder, then the topmost one, then all of the session's. None reaches all of a disk or a home. */
export function widerPaths(path: string): string[] {
  const folders = path.split("/").slice(0, -1);
  const within = (count: number) => [...folders.slice(0, count), "**"].join("/");
  if (/^(\/|~\/|[a-z]:\/)/i.test(path)) return folders.length > 1 ? [within(folders.length)] : [];
  return [...new Set([within(folders.length), within(1), "**"])];
}
