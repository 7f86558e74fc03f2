import { savedStore } from "@/lib/saved";

export const fontSize = savedStore("terminal-font-size", 13);
export const focusOnHover = savedStore("terminal-hover", false);
export const screenReader = savedStore("terminal-screen-reader", false);
/** As in Windows Terminal. Elsewhere shells and editors keep the key. */
export const ctrlVPastes = savedStore("terminal-ctrl-v", navigator.userAgent.includes("Windows"));
export const optionIsMeta = savedStore("terminal-option-meta", false);

export const fontSizes = { least: 8, most: 28 };

export const resizeFont = (by: number) => fontSize.set(Math.min(fontSizes.most, Math.max(fontSizes.least, fontSize.get() + by)));
