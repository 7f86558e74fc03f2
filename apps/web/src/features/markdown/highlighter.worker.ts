import { createHighlighterCoreSync, type LanguageInput } from "shiki/core";
import { createJavaScriptRegexEngine } from "shiki/engine/javascript";
import type { Job, Span } from "./highlight";
import type { Language } from "./languages";

const grammars: Record<Language, LanguageInput> = {
  c: () => import("shiki/langs/c.mjs"),
  csharp: () => import("shiki/langs/csharp.mjs"),
  css: () => import("shiki/langs/css.mjs"),
  diff: () => import("shiki/langs/diff.mjs"),
  docker: () => import("shiki/langs/docker.mjs"),
  go: () => import("shiki/langs/go.mjs"),
  ini: () => import("shiki/langs/ini.mjs"),
  java: () => import("shiki/langs/java.mjs"),
  json: () => import("shiki/langs/json.mjs"),
  kotlin: () => import("shiki/langs/kotlin.mjs"),
  make: () => import("shiki/langs/make.mjs"),
  markdown: () => import("shiki/langs/markdown.mjs"),
  python: () => import("shiki/langs/python.mjs"),
  rust: () => import("shiki/langs/rust.mjs"),
  shellscript: () => import("shiki/langs/shellscript.mjs"),
  sql: () => import("shiki/langs/sql.mjs"),
  toml: () => import("shiki/langs/toml.mjs"),
  tsx: () => import("shiki/langs/tsx.mjs"),
  typescript: () => import("shiki/langs/typescript.mjs"),
  xml: () => import("shiki/langs/xml.mjs"),
  yaml: () => import("shiki/langs/yaml.mjs"),
};

// The colours are the app's own tokens, so one result serves both themes.
const plain = "var(--color-ink)";
const scopes = {
  "var(--color-ink-faint)": ["comment", "punctuation.definition.comment", "meta.diff.header", "meta.diff.range"],
  "var(--color-violet)": ["keyword", "storage", "keyword.operator.new", "keyword.operator.expression", "variable.language"],
  "var(--color-success)": ["string", "markup.inserted"],
  "var(--color-danger)": ["markup.deleted"],
  "var(--color-pink)": ["constant", "support.constant"],
  "var(--color-blue)": [
    "markup.heading",
    "entity.name.function",
    "entity.name.command",
    "support.function",
    "entity.name.tag",
    "support.type.property-name",
  ],
  "var(--color-teal)": ["entity.name.type", "entity.name.class", "support.type", "support.class", "entity.other.attribute-name"],
  [plain]: ["keyword.operator", "meta.template.expression", "string.unquoted.argument"],
};

const highlighter = createHighlighterCoreSync({
  engine: createJavaScriptRegexEngine({ forgiving: true }),
  langs: [],
  themes: [
    {
      name: "fleet",
      fg: plain,
      bg: plain,
      settings: Object.entries(scopes).map(([foreground, scope]) => ({ scope, settings: { foreground } })),
    },
  ],
});

async function highlight({ code, language }: Job): Promise<Span[]> {
  await highlighter.loadLanguage(grammars[language]);
  const lines = highlighter.codeToTokensBase(code, {
    lang: language,
    theme: "fleet",
    tokenizeMaxLineLength: 1000,
    tokenizeTimeLimit: 5000,
  });
  const spans: Span[] = [];
  let from = 0;
  // The text is cut from the code itself, so that colouring can never change it.
  for (const { offset, content, color } of lines.flat()) {
    if (!color || color === plain) continue;
    if (offset > from) spans.push([code.slice(from, offset)]);
    from = offset + content.length;
    spans.push([code.slice(offset, from), color]);
  }
  return [...spans, [code.slice(from)]];
}

addEventListener("message", async ({ data }: MessageEvent<Job>) => postMessage(await highlight(data).catch(() => [[data.code]])));
