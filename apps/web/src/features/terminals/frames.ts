const ESC = 0x1b;
const mode = new TextEncoder().encode("\x1b[?2026");
const begins = "h".charCodeAt(0);
const ends = "l".charCodeAt(0);

/** How long a program has to finish a frame. */
export const patienceMs = 1000;

/**
 * Holds back a synchronized frame (mode 2026) until all of it has come.
 *
 * xterm.js 6 only skips painting while the mode is set. A line that scrolls, a selection or a change of focus paints the half-drawn
 * frame all the same, and a stream that is always cut within a frame is never painted. A frame that it parses in one go has neither fault.
 */
export class Frames {
  #held: Uint8Array[] = [];
  #heldBytes = 0;
  #open = false;
  /** How many bytes of `mode` the stream ends with. */
  #matched = 0;
  #timer?: ReturnType<typeof setTimeout>;

  /** `pass` gets every byte once, in order; what is `whole` must be parsed in one go. Fewer than `most` bytes are ever held. */
  constructor(
    private readonly pass: (bytes: Uint8Array, whole: boolean) => void,
    private readonly most: number,
  ) {}

  push(bytes: Uint8Array) {
    let from = 0;
    for (let at = 0; at < bytes.length; at++) {
      if (this.#matched === 0) {
        at = bytes.indexOf(ESC, at);
        if (at < 0) break;
      }
      const byte = bytes[at];
      const complete = this.#matched === mode.length;
      this.#matched = byte === mode[this.#matched] ? this.#matched + 1 : Number(byte === ESC);
      if (!complete || byte !== (this.#open ? ends : begins)) continue;
      // The last byte of a mark goes with the frame, so the parser acts on neither mark before it has both.
      const to = this.#open ? at + 1 : at;
      this.#take(bytes.subarray(from, to));
      from = to;
      if (this.#open) this.flush();
      else this.#open = true;
    }
    this.#take(bytes.subarray(from));
    if (this.#heldBytes >= this.most) this.flush();
    else if (this.#open) this.#timer ??= setTimeout(() => this.flush(), patienceMs);
  }

  /** Passes on what is held, finished or not. */
  flush() {
    const frame = new Uint8Array(this.#heldBytes);
    let at = 0;
    for (const part of this.#held) {
      frame.set(part, at);
      at += part.length;
    }
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#held = [];
    this.#heldBytes = 0;
    this.#open = false;
    if (frame.length > 0) this.pass(frame, true);
  }

  #take(bytes: Uint8Array) {
    if (bytes.length === 0) return;
    if (!this.#open) return this.pass(bytes, false);
    this.#held.push(bytes);
    this.#heldBytes += bytes.length;
  }
}
