import type { ITheme } from "@xterm/xterm";

/** A token of styles.css, or a light and a dark colour of the terminal's own: there are no tokens for these, and amber is taken. */
const colours = {
  background: "surface",
  foreground: "ink",
  cursor: "accent",
  cursorAccent: "surface",
  selectionBackground: ["#c9cbf7", "#3b3d75"],
  selectionInactiveBackground: "line",
  scrollbarSliderBackground: "line-strong",
  scrollbarSliderHoverBackground: "ink-faint",
  scrollbarSliderActiveBackground: "ink-faint",
  black: ["#1b1c21", "#2b2c33"],
  red: "danger",
  green: "success",
  yellow: ["#756500", "#e0d878"],
  blue: "blue",
  magenta: "violet",
  cyan: "teal",
  white: ["#c6c7cf", "#d0d2da"],
  brightBlack: "ink-faint",
  brightRed: ["#cc2d2d", "#ffb3b3"],
  brightGreen: ["#18803f", "#8fe6b4"],
  brightYellow: ["#827000", "#f2eca0"],
  brightBlue: ["#1f6ad1", "#aed0ff"],
  brightMagenta: "pink",
  brightCyan: ["#0b7c80", "#8ce6e6"],
  brightWhite: ["#f0f0f3", "#ffffff"],
} satisfies { [Name in keyof ITheme]: string | [light: string, dark: string] };

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** The colours as they are now. xterm.js understands neither var() nor light-dark(), so an element resolves them. */
export function currentTheme(): ITheme {
  const probe = document.body.appendChild(document.createElement("span"));
  const resolve = (colour: string | string[]) => {
    if (typeof colour !== "string") return colour[Number(darkScheme.matches)];
    probe.style.color = `var(--color-${colour})`;
    return getComputedStyle(probe).color;
  };
  const theme = Object.fromEntries(Object.entries(colours).map(([name, colour]) => [name, resolve(colour)]));
  probe.remove();
  return theme;
}
