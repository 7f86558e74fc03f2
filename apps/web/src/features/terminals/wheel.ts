/** What scrolling moves: the browser's own scrollback, or a program, through arrow keys or mouse reports. */
export type Target = "scrollback" | "keys" | "reports";

/**
 * For each target: how many lines of movement make a step, the most steps for one event (so for one notch of a wheel), the most at once
 * and in a second, and how many screens momentum may carry it. A program moves several lines for each report, and has to redraw for each.
 */
export const limits = {
  scrollback: { lines: 1, event: 40, burst: 80, rate: 400, screens: 6 },
  keys: { lines: 1, event: 3, burst: 12, rate: 60, screens: 1 },
  reports: { lines: 3, event: 1, burst: 6, rate: 25, screens: 1 },
} satisfies Record<Target, object>;

/** A gap that ends a gesture. */
export const pauseMs = 150;
/** After this many falls with no rise, the movement is taken for momentum; this many equal ones in a row are a hand's. */
const run = 4;

export interface Movement {
  /** How far, in lines; down is positive. */
  lines: number;
  time: number;
  target: Target;
  /** The height of the screen. */
  rows: number;
}

/**
 * Turns movements of a wheel or a trackpad into steps. A browser does not say which of them are momentum, so that is told by its decay.
 * What goes beyond a limit is dropped and never queued, so scrolling stops when the movement does.
 */
export class Wheel {
  #last: Movement = { lines: 0, time: -Infinity, target: "scrollback", rows: 0 };
  #part = 0;
  #allowance = 0;
  #falls = 0;
  #level = 0;
  #coasted = 0;
  #halted = false;

  /** Ignores what is left of the present gesture, as when a key is pressed. */
  halt() {
    this.#halted = true;
  }

  steps(move: Movement): number {
    if (move.lines === 0) return 0;
    const last = this.#last;
    this.#last = move;
    const limit = limits[move.target];
    const sign = Math.sign(move.lines);
    const [size, before] = [Math.abs(move.lines), Math.abs(last.lines)];
    const paused = move.time - last.time > pauseMs;
    const fresh = paused || sign !== Math.sign(last.lines);
    this.#allowance = Math.min(limit.burst, this.#allowance + (Math.max(0, move.time - last.time) * limit.rate) / 1000);

    this.#level = size === before ? this.#level + 1 : 0;
    if (fresh || size > before || this.#level >= run) this.#falls = this.#coasted = 0;
    else if (size < before) this.#falls++;

    // Momentum that was meant for one program must not go on into the next.
    if (fresh) this.#halted = false;
    else if (move.target !== last.target) this.#halted = true;
    if (this.#halted) return 0;

    const distance = (fresh ? 0 : this.#part) + size / limit.lines;
    this.#part = distance % 1;
    // One notch always moves something: on macOS a slow one is only 4 px.
    if (paused && distance < 1) this.#part = 0;
    let steps = Math.min(Math.max(Math.floor(distance), Number(paused)), limit.event, Math.floor(this.#allowance));
    if (this.#falls >= run) {
      steps = Math.max(0, Math.min(steps, Math.floor((limit.screens * move.rows) / limit.lines) - this.#coasted));
      this.#coasted += steps;
    }
    this.#allowance -= steps;
    return steps && sign * steps;
  }
}
