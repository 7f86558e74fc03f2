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

/** Joins xterm.js to a terminal on its Node. */
export class Attachment {
  readonly link = createStore<Link>({ state: "connecting" });
  readonly #socket: Socket<Down, Up>;
  #output?: Output;
  #ahead: Uint8Array<ArrayBuffer>[] = [];
  #running = false;
  /** How far the reader had scrolled up when a redraw began. */
  #scrolled = 0;

  constructor(
    id: string,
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

  send(bytes: Uint8Array<ArrayBuffer>) {
    if (this.#output) {
      for (let at = 0; at < bytes.length; at += messageBytes) this.#socket.send(bytes.subarray(at, at + messageBytes));
    } else if (this.takesInput) {
      this.#ahead.push(bytes);
    }
  }

  /** Asks for the size that fits here. xterm.js keeps its size until the Node answers, as what is on its way was drawn for that. */
  claimSize() {
    const size = this.fits();
    if (size && this.#output) this.#socket.send({ type: "resize", ...size });
  }

  #drop(link: Link) {
    this.#output?.close();
    this.#output = undefined;
    this.#ahead = [];
    this.link.set(link);
  }

  #received(frame: Down) {
    const { xterm } = this;
    if (frame.type === "reset") {
      const first = !this.#output;
      this.#output ??= new Output(xterm, (bytes) => this.#socket.send({ type: "ack", bytes }));
      this.#output.after(() => (this.#scrolled = xterm.buffer.active.baseY - xterm.buffer.active.viewportY));
      // The output may have been cut within a sequence, which CAN ends. A full reset leaves a hidden cursor hidden.
      xterm.write("\x18\x1bc\x1b[?25h", () => xterm.resize(frame.cols, frame.rows));
      if (first) this.claimSize(); // it may have changed since the URL was made
      for (const bytes of this.#ahead.splice(0)) this.send(bytes);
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
