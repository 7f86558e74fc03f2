/** The languages that are highlighted, each with the other names that a code fence may give it. */
const aliases = {
  c: "h cpp c++ cc hpp",
  csharp: "cs c#",
  css: "scss less",
  diff: "patch",
  docker: "dockerfile containerfile",
  go: "golang",
  ini: "cfg conf env properties editorconfig",
  java: "",
  json: "jsonc jsonl json5",
  kotlin: "kt kts",
  make: "makefile mk",
  markdown: "md",
  python: "py pyi",
  rust: "rs",
  shellscript: "sh bash zsh shell console",
  sql: "",
  toml: "",
  tsx: "jsx js javascript mjs cjs",
  typescript: "ts mts cts",
  xml: "html svg",
  yaml: "yml",
};

export type Language = keyof typeof aliases;

export const languageNamed = (name: string) =>
  (Object.keys(aliases) as Language[]).find(
    (language) => name && `${language} ${aliases[language]}`.split(" ").includes(name.toLowerCase()),
  );

/** The language of a file, by its extension or else by a name such as Makefile or Dockerfile.dev. */
export function languageOfPath(path: string) {
  const parts = path.slice(path.lastIndexOf("/") + 1).split(".");
  const named = /^(dockerfile|containerfile|makefile)$/i.test(parts[0] ?? "") ? parts[0] : parts[0] === "" && parts[1];
  return (parts.length > 1 && languageNamed(parts.at(-1) ?? "")) || languageNamed(named || "");
}
