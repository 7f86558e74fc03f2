import type { Terminal } from "@xterm/xterm";
import { refreshAuth } from "@/api/auth";
import { Socket } from "@/api/socket";
import { baseURL } from "@/lib/base";
import { sentence } from "@/lib/format";
import { createStore } from "@/lib/store";
import { Output } from "./output";

export interface Size {
  cols: number;
  rows: number;
}

type Down =
  | ({ type: "reset" | "size" } & Size)
  | { type: "live" | "pong" }
  | { type: "exit"; exitCode?: number }
  | { type: "error"; code: string; message: string };

type Up = ({ type: "resize" } & Size) | { type: "ack"; bytes: number };

export type Link = { state: "connecting" | "live" } | { state: "lost" | "refused"; why?: string } | { state: "ended"; exitCode?: number };

const messageBytes = 64 << 10;
/** How many keys or pastes may wait for a connection that is being made. None waits through an outage, to be run who knows when. */
const mostAhead = 1000;
/** A pause in typing after which a key starts something new. */
const pauseMs = 2000;
const [ENTER, CTRL_C] = [0x0d, 0x03];

/** Where and when a key was last typed in this page. For a second, the other terminals give way to that one. */
let lastKey = { id: "", at: -Infinity };

/** Joins xterm.js to a terminal on its Node. */
export class Attachment {
  readonly link = createStore<Link>({ state: "connecting" });
  /** Whether the last key was dropped. */
  readonly unsent = createStore(false);
  readonly #socket: Socket<Down, Up>;
  #output?: Output;
  #ahead: { bytes: Uint8Array<ArrayBuffer>; typed: boolean }[] = [];
  /** Until when keys belong to a line whose start was dropped. The rest of a command is another command. */
  #brokenUntil = 0;
  #running = false;
  /** How far the reader had scrolled up when a redraw began. */
  #scrolled = 0;

  constructor(
    private readonly id: string,
    private readonly xterm: Terminal,
    private readonly fits: () => Size | undefined,
  ) {
    const url = () => {
      const size = fits();
      const query = size ? `?cols=${size.cols}&rows=${size.rows}` : "";
      return new URL(`ws/terminals/${encodeURIComponent(id)}${query}`, baseURL).href.replace(/^http/, "ws");
    };
    this.#socket = new Socket<Down, Up>(url, {
      opened: () => {},
      received: (frame) => this.#received(frame),
      bytes: (bytes) => this.#output?.push(bytes),
      dropped: async () => {
        const accessChanged = this.#socket.connection.get() === "connecting";
        this.#drop(this.link.get().state === "lost" ? this.link.get() : { state: "lost" });
        if (accessChanged) await refreshAuth();
      },
    });
  }

  /** Connects or disconnects. A program with no viewer runs freely, and the next connection starts with a drawing of its screen. */
  run(wanted: boolean) {
    if (wanted === this.#running || this.link.get().state === "ended") return;
    this.#running = wanted;
    if (wanted) this.#socket.start();
    else this.#socket.stop();
    this.#drop({ state: "connecting" });
  }

  nudge() {
    this.#socket.nudge();
  }

  get takesInput() {
    return this.#output !== undefined || (this.#running && this.link.get().state === "connecting" && this.#ahead.length < mostAhead);
  }

  /** Sends what a person typed or pasted, or else shows that it was dropped. */
  type(bytes: Uint8Array<ArrayBuffer>) {
    lastKey = { id: this.id, at: performance.now() };
    if (!this.takesInput || (lastKey.at < this.#brokenUntil && bytes[0] !== CTRL_C)) return this.#miss(bytes);
    this.#brokenUntil = 0;
    this.unsent.set(false);
    this.send(bytes, true);
  }

  /** Sends if it can. Nobody misses a report of the mouse or the focus. */
  send(bytes: Uint8Array<ArrayBuffer>, typed = false) {
    if (this.#output) {
      for (let at = 0; at < bytes.length; at += messageBytes) this.#socket.send(bytes.subarray(at, at + messageBytes));
    } else if (this.takesInput) {
      this.#ahead.push({ bytes, typed });
    }
  }

  /** Asks for the size that fits here. xterm.js keeps its size until the Node answers, as what is on its way was drawn for that. */
  claimSize() {
    const size = this.fits();
    if (size && this.#output) this.#socket.send({ type: "resize", ...size });
  }

  #miss(bytes: Uint8Array) {
    this.#brokenUntil = bytes.at(-1) === ENTER ? 0 : performance.now() + pauseMs;
    this.unsent.set(true);
  }

  #drop(link: Link) {
    this.#output?.close();
    this.#output = undefined;
    for (const { bytes, typed } of this.#ahead.splice(0)) if (typed) this.#miss(bytes);
    this.link.set(link);
  }

  #received(frame: Down) {
    const { xterm } = this;
    if (frame.type === "reset") {
      const first = !this.#output;
      this.#output ??= new Output(
        xterm,
        (bytes) => this.#socket.send({ type: "ack", bytes }),
        () => lastKey.id !== this.id && performance.now() - lastKey.at < 1000,
      );
      this.#output.after(() => (this.#scrolled = xterm.buffer.active.baseY - xterm.buffer.active.viewportY));
      // The output may have been cut within a sequence, which CAN ends. A full reset leaves a hidden cursor hidden.
      xterm.write("\x18\x1bc\x1b[?25h", () => xterm.resize(frame.cols, frame.rows));
      if (first) this.claimSize(); // it may have changed since the URL was made
      for (const { bytes } of this.#ahead.splice(0)) this.send(bytes);
    } else if (frame.type === "size") {
      this.#output?.after(() => xterm.resize(frame.cols, frame.rows));
    } else if (frame.type === "live") {
      const output = this.#output;
      output?.after(() => {
        if (this.#scrolled > 0) requestAnimationFrame(() => xterm.scrollLines(-this.#scrolled)); // once the scroll bar knows the length
        if (output === this.#output) this.link.set({ state: "live" });
      });
    } else if (frame.type === "exit") {
      this.#socket.stop();
      this.#drop(this.link.get());
      // Resetting these modes lets what it left be painted and selected.
      xterm.write("\x18\x1b[?25l\x1b[?1000l\x1b[?2026l", () => this.link.set({ state: "ended", exitCode: frame.exitCode }));
    } else if (frame.type === "error" && frame.code === "not_found") {
      this.#drop({ state: "lost" }); // a Host that has just started knows of none; if it has really gone, the list says so
    } else if (frame.type === "error") {
      const passing = frame.code === "node_offline" || frame.code === "unavailable";
      if (!passing) this.#socket.stop();
      this.#drop({ state: passing ? "lost" : "refused", why: sentence(frame.message) });
    }
  }
}
