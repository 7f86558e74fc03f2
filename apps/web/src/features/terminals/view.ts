import "./sheet";
import "./terminal.css";
import { FitAddon } from "@xterm/addon-fit";
import { Unicode11Addon } from "@xterm/addon-unicode11";
import { Terminal } from "@xterm/xterm";
import { apple } from "@/features/palette/shortcut";
import { onDemand } from "@/lib/demand";
import { createStore } from "@/lib/store";
import { Attachment, type Size } from "./attachment";
import { offerCopies, takePastes } from "./clipboard";
import { clipboardKey, type Held, isReport, shortcutOf, withHeld } from "./keys";
import { makeLinks } from "./links";
import { ctrlVPastes, fontSize, optionIsMeta, screenReader } from "./preferences";
import { controlScrolling } from "./scrolling";
import { copy } from "./terminals";
import { currentTheme, darkScheme } from "./theme";

/** xterm.js measures a cell once, so the font must be there first. If it fails to load, the system's is measured and used. */
export const font = onDemand(() => document.fonts.load('1em "Fleet Terminal"').catch(() => []));

/** All that one terminal is in the page, outside React. */
export class View {
  readonly xterm = new Terminal({
    allowProposedApi: true, // for the widths of Unicode 11
    fontFamily: '"Fleet Terminal", ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace',
    fontSize: fontSize.get(),
    theme: currentTheme(),
    minimumContrastRatio: 4.5,
    scrollback: 5000,
    macOptionClickForcesSelection: true,
    altClickMovesCursor: false,
  });
  readonly attachment: Attachment;
  /** The key row's modifiers, which apply to the next key. */
  readonly held = createStore<Held>({});
  /** Where the link under the pointer leads. */
  readonly pointed = createStore("");
  /** Text that the program would like to be copied. */
  readonly offered = createStore("");
  /** How many files are on their way to the Node. */
  readonly uploads = createStore(0);
  /** Whether it is drawn for another viewer's window, and does not fit here. */
  readonly clipped = createStore(false);
  readonly #fit = new FitAddon();
  readonly #ending = new AbortController();
  readonly signal = this.#ending.signal;

  constructor(
    readonly id: string,
    box: HTMLElement,
  ) {
    const { xterm, signal } = this;
    this.attachment = new Attachment(id, xterm, () => this.#fits());
    xterm.loadAddon(this.#fit);
    xterm.loadAddon(new Unicode11Addon());
    xterm.unicode.activeVersion = "11";
    xterm.open(box);
    makeLinks(xterm, this.pointed.set);
    controlScrolling(xterm, box, signal);
    takePastes(this, box);
    offerCopies(this);
    this.#takeKeys(box);
    this.#keepFitted(box);
    darkScheme.addEventListener("change", () => (xterm.options.theme = currentTheme()), { signal });
    addEventListener("online", () => this.attachment.nudge(), { signal });
  }

  /** The scrollback and the screen as text, with wrapped lines joined. */
  text() {
    const buffer = this.xterm.buffer.active;
    const lines = Array.from({ length: buffer.length }, (_, y) => {
      const wraps = buffer.getLine(y + 1)?.isWrapped;
      return (buffer.getLine(y)?.translateToString(true) ?? "") + (wraps ? "" : "\n");
    });
    return lines.join("").trimEnd();
  }

  /** Shows what {@link text} gave, for a terminal that is no more. */
  restore(text?: string) {
    if (!text) return;
    const { cols, rows } = this.#fits() ?? this.xterm;
    this.xterm.resize(cols, rows);
    this.xterm.write(`${text.replaceAll("\n", "\r\n")}\x1b[?25l`);
  }

  dispose() {
    this.#ending.abort();
    this.attachment.run(false);
    // What was written before still has callbacks to run.
    this.xterm.element?.remove();
    this.xterm.write("", () => setTimeout(() => this.xterm.dispose()));
  }

  #fits(): Size | undefined {
    const size = this.xterm.element?.clientHeight ? this.#fit.proposeDimensions() : undefined;
    return size && { cols: Math.min(size.cols, 500), rows: Math.min(size.rows, 200) };
  }

  #takeKeys(box: HTMLElement) {
    const { xterm, attachment, held } = this;
    const encoder = new TextEncoder();
    xterm.onData((text) => {
      if (!text) return;
      if (isReport(text)) return attachment.send(encoder.encode(text));
      const { ctrl, alt } = held.get();
      attachment.type(encoder.encode(withHeld(text, { ctrl, alt })));
      if (ctrl || alt) held.set({});
    });
    xterm.onBinary((text) => attachment.send(Uint8Array.from(text, (byte) => byte.charCodeAt(0))));
    let pressedHere = false;
    box.addEventListener("focusin", () => (pressedHere = false), { signal: this.signal });
    xterm.attachCustomKeyEventHandler((event) => {
      // On its way up a key would take the focus back from where a shortcut has put it.
      if (shortcutOf(event)) return false;
      // A key that was already down when the focus came, such as the Ctrl-D that closed another terminal, was not meant for this one.
      if (event.type === "keydown" && !event.repeat) pressedHere = true;
      if (event.repeat && !pressedHere) {
        event.preventDefault();
        return false;
      }
      const does = event.type === "keydown" && clipboardKey(event, { apple, selection: xterm.hasSelection(), ctrlV: ctrlVPastes.get() });
      if (does === "copy") {
        event.preventDefault();
        void copy(xterm.getSelection());
        xterm.clearSelection(); // so that the next Ctrl-C interrupts
      }
      return !does;
    });
  }

  #keepFitted(box: HTMLElement) {
    const { xterm, attachment, signal } = this;
    let timer: ReturnType<typeof setTimeout>;
    const claimSoon = () => {
      clearTimeout(timer);
      timer = setTimeout(() => signal.aborted || attachment.claimSize(), 60); // a program redraws for each size
    };
    const apply = () => {
      xterm.options = { fontSize: fontSize.get(), screenReaderMode: screenReader.get(), macOptionIsMeta: optionIsMeta.get() };
      claimSoon();
    };
    apply();
    const observer = new ResizeObserver(claimSoon);
    observer.observe(box);
    const stops = [() => observer.disconnect(), ...[fontSize, screenReader, optionIsMeta].map((store) => store.subscribe(apply))];
    for (const stop of stops) signal.addEventListener("abort", stop);
    box.addEventListener("focusin", claimSoon, { signal });
    xterm.onResize(({ cols, rows }) => {
      const size = this.#fits();
      this.clipped.set(size !== undefined && (cols > size.cols || rows > size.rows));
    });
  }
}
