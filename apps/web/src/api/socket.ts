import { createStore } from "@/lib/store";
import type { Schema } from "./types";

export type ServerFrame = Schema<"ServerFrame">;
type ClientFrame = Schema<"ClientFrame">;

export type Connection = "connecting" | "live" | "lost";

const heartbeat = 2000;
/** How many beats may pass with no word from the Host. Counting beats, not time, spares a tab whose timers are throttled. */
const patience = 3;
/** The code with which the Host closes a socket whose sign-in has ended, or whose role has changed. */
const accessChanged = 1008;

interface Handlers<Down> {
  /** `again` says that there was a gap, in which changes may have been missed. */
  opened: (again: boolean) => void;
  received: (frame: Down) => void;
  /** Takes binary messages. */
  bytes?: (bytes: Uint8Array) => void;
  /** The Host refused or ended the socket, perhaps because the sign-in is over. */
  dropped: () => Promise<unknown>;
}

/** A WebSocket to the Host: the one stream, or a terminal's. It reconnects for ever, and leaves one that has stalled without closing. */
export class Socket<Down extends { type: string } = ServerFrame, Up = ClientFrame> {
  readonly connection = createStore<Connection>("connecting");
  #ws?: WebSocket;
  #timer?: ReturnType<typeof setTimeout>;
  #silentBeats = 0;
  #failures = 0;
  #running = false;
  #gap = false;

  constructor(
    private readonly url: string | (() => string),
    private readonly on: Handlers<Down>,
  ) {}

  start() {
    this.#running = true;
    this.#gap = false;
    this.connection.set("connecting");
    this.#connect();
  }

  stop() {
    this.#running = false;
    this.#abandon();
  }

  /** Checks the socket now, as when a phone wakes or the network returns. */
  nudge() {
    if (!this.#running) return;
    if (this.#ws?.readyState !== WebSocket.OPEN) {
      this.#connect();
    } else {
      this.#silentBeats = patience - 1;
      this.#beat();
    }
  }

  send(frame: Up | { type: "ping" } | Uint8Array<ArrayBuffer>): boolean {
    if (this.#ws?.readyState !== WebSocket.OPEN) return false;
    this.#ws.send(frame instanceof Uint8Array ? frame : JSON.stringify(frame));
    return true;
  }

  #connect() {
    this.#abandon();
    const ws = new WebSocket(typeof this.url === "string" ? this.url : this.url());
    ws.binaryType = "arraybuffer";
    this.#ws = ws;
    this.#silentBeats = -patience; // a handshake may take longer than an answer
    this.#after(heartbeat, () => this.#beat());
    ws.onopen = () => {
      this.#silentBeats = 0;
      this.on.opened(this.#gap);
      this.connection.set("live");
    };
    ws.onmessage = ({ data }: MessageEvent<string | ArrayBuffer>) => {
      const frame: Down | undefined = typeof data === "string" ? JSON.parse(data) : undefined;
      this.#silentBeats = 0;
      // Only a word from the Host shows that a socket works: a proxy can accept one and hang up, and so can the Host after an error.
      if (frame?.type !== "error") this.#failures = 0;
      // Starting afresh ends the chain of timers, which Chrome slows to one a minute in a hidden tab.
      this.#after(heartbeat, () => this.#beat());
      if (frame) this.on.received(frame);
      else this.on.bytes?.(new Uint8Array(data as ArrayBuffer));
    };
    ws.onclose = ({ code }) => (code === accessChanged ? this.#renew() : this.#lose());
  }

  /** The Host is there, so nothing is lost yet: the person may only have signed in again. */
  #renew() {
    this.#abandon();
    this.#gap = true;
    this.connection.set("connecting");
    this.#after(heartbeat * patience, () => this.#lose());
    void this.on.dropped().then(() => this.#running && !this.#ws && this.#connect());
  }

  #beat() {
    if (this.#silentBeats >= patience) return this.#lose();
    if (this.#silentBeats++ > 0) this.send({ type: "ping" });
    this.#after(heartbeat, () => this.#beat());
  }

  #lose() {
    this.#abandon();
    this.#gap = true;
    const ceiling = Math.min(3000, 200 * 2 ** this.#failures++);
    this.#after(ceiling * (0.5 + Math.random() / 2), () => this.#connect());
    this.connection.set("lost");
    void this.on.dropped();
  }

  #abandon() {
    clearTimeout(this.#timer);
    if (this.#ws) {
      this.#ws.onopen = this.#ws.onmessage = this.#ws.onclose = null;
      this.#ws.close();
      this.#ws = undefined;
    }
  }

  #after(ms: number, run: () => void) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(run, ms);
  }
}
