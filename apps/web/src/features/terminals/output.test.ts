import { Terminal } from "@xterm/xterm";
import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Output } from "./output";

const window = 128 << 10;
const encode = (text: string) => new TextEncoder().encode(text);

function start(givesWay = () => false) {
  const xterm = new Terminal();
  const count = { acked: 0, lines: 0 };
  xterm.onLineFeed(() => count.lines++);
  const output = new Output(xterm, (bytes) => (count.acked += bytes), givesWay);
  return { xterm, count, output, firstLine: () => xterm.buffer.active.getLine(0)?.translateToString(true) };
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("an echo waits for no timer", () => {
  const { output, firstLine } = start();
  output.push(encode("a"));
  output.push(encode("b"));
  expect(firstLine()).toBe("ab");
});

test("nothing is acknowledged before it is parsed, or after the connection has gone", () => {
  const { output, count } = start();
  output.push(encode("y\r\n".repeat(20_000)));
  expect(count).toEqual({ acked: 0, lines: 0 });
  vi.runAllTimers();
  expect(count).toEqual({ acked: 48 << 10, lines: 20_000 });
  output.push(encode("y\r\n".repeat(20_000)));
  output.close();
  vi.runAllTimers();
  expect(count).toEqual({ acked: 48 << 10, lines: 40_000 });
});

test("a flood is let in slowly while it gives way, and no credit is lost", () => {
  let typing = true;
  const { output, count } = start(() => typing);
  output.push(encode("x".repeat(window)));
  vi.advanceTimersByTime(250);
  expect(count.acked).toBe(48 << 10);
  typing = false;
  vi.advanceTimersByTime(100);
  expect(count.acked).toBe(window);
});

test("a resize comes between the bytes that it was sent between", () => {
  const { xterm, output, firstLine } = start();
  let before: string | undefined;
  output.push(encode(`${"\r".repeat(5000)}\x1b[?2026hone`));
  output.after(() => {
    before = firstLine();
    xterm.resize(20, 5);
  });
  output.push(encode(" two"));
  vi.runAllTimers();
  expect([before, firstLine()]).toEqual(["one", "one two"]);
});

test("a sender that keeps to the window is never left waiting, whatever the size of its frames", () => {
  const parts = fc.array(fc.tuple(fc.boolean(), fc.nat(3000)), { maxLength: 4 });
  const property = fc.property(parts, fc.integer({ min: 500, max: 64 << 10 }), (sizes, most) => {
    const { output, count } = start();
    const line = `${"x".repeat(70)}\r\n`;
    const bytes = encode(sizes.map(([framed, n]) => (framed ? `\x1b[?2026h${line.repeat(n)}\x1b[?2026l` : line.repeat(n))).join(""));
    for (let sent = 0; sent < bytes.length; ) {
      if (sent - count.acked === window) vi.advanceTimersByTime(10); // far less than a frame's patience
      const piece = bytes.subarray(sent, Math.min(sent + most, count.acked + window));
      expect(piece.length).toBeGreaterThan(0);
      output.push(piece);
      sent += piece.length;
    }
    vi.runAllTimers();
    expect(count.lines).toBe(sizes.reduce((sum, [, n]) => sum + n, 0));
  });
  fc.assert(property, { seed: 1, numRuns: 15 });
});
