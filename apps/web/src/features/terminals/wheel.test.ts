import fc from "fast-check";
import { expect, test } from "vitest";
import { limits, pauseMs, type Target, Wheel } from "./wheel";

const rows = 30;
const linePx = 16;
const targets: Target[] = ["scrollback", "keys", "reports"];
const sum = (values: number[]) => values.reduce((a, b) => a + b, 0);

/** Feeds a wheel movements of so many pixels, `gap` ms apart. */
function hand() {
  const wheel = new Wheel();
  let time = 0;
  const move = (target: Target, pixels: number[], gap = 16) =>
    pixels.map((px) => {
      time += gap;
      return wheel.steps({ lines: px / linePx, time, target, rows });
    });
  return { wheel, move };
}

/** Momentum as a trackpad makes it: whole pixels that decay for two seconds. */
const momentum = (peak: number) => Array.from({ length: 120 }, (_, i) => Math.round(peak * 0.95 ** i));

test("each notch of a mouse wheel moves, and by the same amount", () => {
  const notches = Array(20).fill(-96);
  expect(hand().move("scrollback", notches, 60)).toEqual(Array(20).fill(-6));
  expect(hand().move("keys", notches, 60)).toEqual(Array(20).fill(-3));
  expect(hand().move("reports", notches, 60)).toEqual(Array(20).fill(-1));
  for (const target of targets) expect(hand().move(target, [4, 4, -4], 300)).toEqual([1, 1, -1]);
});

test("a slow drag follows the fingers, even after it has slowed down", () => {
  const { move } = hand();
  move("keys", [12, 11, 10, 9, 8, 7, 6, 5]);
  expect(sum(move("keys", Array(800).fill(4)))).toBe(200);
});

test("however hard the flick, momentum carries only so many screens", () => {
  const property = fc.property(fc.integer({ min: 60, max: 3000 }), fc.constantFrom(...targets), (peak, target) => {
    const { lines, screens } = limits[target];
    const steps = hand().move(target, momentum(peak));
    expect(sum(steps) * lines).toBeGreaterThan(rows / 2);
    // Four events show that it decays, and its last few pixels look like a slow hand.
    expect(sum(steps.slice(4)) * lines).toBeLessThanOrEqual(screens * rows + 12);
  });
  fc.assert(property, { seed: 1 });
});

test("a second flick moves again while the first still coasts", () => {
  const { move } = hand();
  expect(move("keys", momentum(900).slice(0, 50)).at(-1)).toBe(0);
  expect(sum(move("keys", [20, 90, 200]))).toBeGreaterThan(3);
});

test("a key, or a program that starts or ends, stops the gesture but not the next", () => {
  const { wheel, move } = hand();
  move("scrollback", [200, 190]);
  expect(sum(move("keys", momentum(180).slice(0, 20)))).toBe(0);
  expect(move("keys", [-96])).toEqual([-3]);
  wheel.halt();
  expect(move("keys", [-90, -80])).toEqual([0, 0]);
  expect(move("keys", [-96], pauseMs + 1)).toEqual([-3]);
});

test("whatever comes, steps are whole, go the way of the movement, and keep to the rate over every stretch of time", () => {
  const events = fc.array(fc.tuple(fc.integer({ min: -4000, max: 4000 }), fc.nat(200)), { maxLength: 60, size: "max" });
  const property = fc.property(events, fc.constantFrom(...targets), fc.constantFrom(1, 0.02), (moves, target, pace) => {
    const { move } = hand();
    const { event, burst, rate } = limits[target];
    const steps = moves.flatMap(([px, gap]) => move(target, [px], gap * pace));
    for (const [i, step] of steps.entries()) {
      expect(Number.isInteger(step) && Math.abs(step) <= event && step * moves[i][0] >= 0).toBe(true);
      const excess = steps.slice(0, i + 1).map((_, from) => {
        const ms = sum(moves.slice(from + 1, i + 1).map(([, gap]) => gap * pace));
        return sum(steps.slice(from, i + 1).map(Math.abs)) - (ms * rate) / 1000;
      });
      expect(Math.max(...excess)).toBeLessThanOrEqual(burst + 1e-6);
    }
  });
  fc.assert(property, { seed: 2 });
});
