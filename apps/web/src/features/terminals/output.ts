import type { Terminal } from "@xterm/xterm";
import { Frames } from "./frames";

// The Node stops at 128 KiB that are not acknowledged. These two together stay under that, or each side would wait for the other.
const ackBytes = 16 << 10;
const frameBytes = 96 << 10;
/** xterm.js lets the page breathe only between writes, and 64 KiB of short lines in one would hold up a key for several frames. */
const sliceBytes = 2 << 10;
/** The time between acknowledgements while it gives way. A flood otherwise fills the main thread with parsing and painting. */
const restMs = 100;

/** One connection's output on its way into xterm.js. Bytes are acknowledged only once they are parsed, which bounds what waits here. */
export class Output {
  readonly #frames = new Frames((bytes, whole) => this.#write(bytes, whole), frameBytes);
  #parsed = 0;
  #resting = false;

  constructor(
    private readonly xterm: Terminal,
    private ack: ((bytes: number) => void) | undefined,
    private readonly givesWay: () => boolean,
  ) {}

  push(bytes: Uint8Array) {
    const { viewportY, baseY } = this.xterm.buffer.active;
    // xterm.js parses on a timer, but for the first write after input, and an echo may be the second. Empty input spares it the wait.
    // It would also clear a selection and scroll to the end, but then this is no echo.
    if (bytes.length < sliceBytes && viewportY === baseY && !this.xterm.hasSelection()) this.xterm.input("");
    this.#frames.push(bytes);
  }

  /** Runs once all that was pushed before is parsed, and before anything that is pushed later. */
  after(run: () => void) {
    this.#frames.flush();
    this.xterm.write("", run);
  }

  /** Ends the acknowledgements, which another connection must not get. */
  close() {
    this.ack = undefined;
    this.#frames.flush();
  }

  #write(bytes: Uint8Array, whole: boolean) {
    const size = whole ? bytes.length : sliceBytes;
    for (let at = 0; at < bytes.length; at += size) {
      const slice = bytes.subarray(at, at + size);
      this.xterm.write(slice, () => {
        this.#parsed += slice.length;
        this.#acknowledge();
      });
    }
  }

  #acknowledge() {
    if (this.#resting || this.#parsed < ackBytes) return;
    this.#resting = this.givesWay();
    const bytes = this.#resting ? ackBytes : this.#parsed;
    this.#parsed -= bytes;
    this.ack?.(bytes);
    if (!this.#resting) return;
    setTimeout(() => {
      this.#resting = false;
      this.#acknowledge();
    }, restMs);
  }
}
