import type { Plugin } from "vite";

/** Each thing that xterm.js must not do, what it does instead, and in how many places. */
const edits: [from: RegExp, to: string, count: number][] = [
  // src/features/terminals/sheet.ts defines this element.
  [/\.createElement\("style"\)/g, '.createElement("xterm-sheet")', 3],
  [/(\w+)\.setAttribute\("style",`\$\{\1\.getAttribute\("style"\)\|\|""\}\$\{(\w+)\};`\)/g, "$1.style.cssText+=$2", 1],
  // It checks the contrast of inverse text as if it were not inverted, and so turns every status line grey.
  [/(_applyMinimumContrast\(\w+,\w+,)(\w+)\.foreground([\w,]+\)\|\|(\w+)&&)/g, "$1$4?$2.background:$2.foreground$3", 1],
];

/**
 * Makes xterm.js set its styles through the CSSOM, which `style-src 'self'` allows. It takes no nonce, and its documentOverride option
 * reaches neither the scroll bar's style element nor the style attributes that carry true colours.
 */
export function xtermStyles(): Plugin {
  return {
    name: "xterm-styles",
    apply: "build",
    transform: {
      filter: { id: /@xterm\/xterm\/lib\/xterm\.m?js$/ },
      handler(code) {
        return edits.reduce((edited, [from, to, count]) => {
          const found = edited.match(from)?.length ?? 0;
          if (found !== count)
            this.error(`xterm.js has changed: ${from} matches ${found} times, not ${count}. See how it sets styles now.`);
          return edited.replace(from, to);
        }, code);
      },
    },
  };
}
