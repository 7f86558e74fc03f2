import fc from "fast-check";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Frames, patienceMs } from "./frames";

const begin = "\x1b[?2026h";
const end = "\x1b[?2026l";

function start(most = Infinity) {
  const passed: string[] = [];
  const frames = new Frames((bytes) => passed.push(String.fromCharCode(...bytes)), most);
  return { passed, push: (text: string) => frames.push(new TextEncoder().encode(text)) };
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const noise = fc.array(fc.constantFrom("a", "h", "\r\n", "\x1b", "\x1b[?20", "\x1b[?2026$p", "\x1b[?2004h")).map((parts) => parts.join(""));
const stream = fc.array(fc.oneof(noise, fc.constantFrom(begin, end))).map((parts) => parts.join(""));
const sizes = fc.infiniteStream(fc.integer({ min: 1, max: 30 }));

function* cut(text: string, by: Iterator<number>) {
  for (let at = 0; at < text.length; ) {
    const from = at;
    at += by.next().value;
    yield text.slice(from, at);
  }
}

const withinFrame = (text: string) => text.lastIndexOf(begin) > text.lastIndexOf(end);

test("however a stream is cut, the parser is never left within a frame, and all else passes at once", () => {
  const property = fc.property(stream, sizes, (text, by) => {
    const { passed, push } = start();
    let sent = "";
    for (const piece of cut(text, by)) {
      push(piece);
      sent += piece;
      const opened = sent.indexOf(begin, Math.max(0, sent.lastIndexOf(end)));
      expect(passed.join("")).toBe(opened < 0 ? sent : sent.slice(0, opened + begin.length - 1));
    }
    for (const i of passed.keys()) expect(withinFrame(passed.slice(0, i + 1).join(""))).toBe(false);
  });
  fc.assert(property, { seed: 1 });
});

test("what is held is bounded in size and in time, and nothing is lost", () => {
  const property = fc.property(stream, sizes, fc.integer({ min: 1, max: 40 }), (text, by, most) => {
    const { passed, push } = start(most);
    let sent = 0;
    for (const piece of cut(text, by)) {
      push(piece);
      sent += piece.length;
      expect(sent - passed.join("").length).toBeLessThan(most);
    }
    vi.advanceTimersByTime(patienceMs);
    expect(passed.join("")).toBe(text);
  });
  fc.assert(property, { seed: 2 });
});

test("each frame has its own time to finish", () => {
  const { passed, push } = start();
  push(`${begin}one`);
  vi.advanceTimersByTime(patienceMs - 1);
  push(`${end}${begin}two`);
  vi.advanceTimersByTime(patienceMs - 1);
  expect(passed.join("")).toContain("one");
  expect(passed.join("")).not.toContain("two");
});
