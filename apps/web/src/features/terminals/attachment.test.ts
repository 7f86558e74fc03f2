import { Terminal } from "@xterm/xterm";
import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Attachment } from "./attachment";

vi.mock("@/api/auth", () => ({}));
vi.mock("@/lib/base", () => ({ baseURL: "http://localhost/" }));

function start() {
  const sent: string[] = [];
  let latest: Wire;
  class Wire {
    static OPEN = 1;
    readyState = 1;
    onmessage?: (event: { data: string }) => void;
    onclose?: (event: { code: number }) => void;
    constructor() {
      latest = this;
    }
    send = (data: string | Uint8Array) => typeof data === "string" || sent.push(new TextDecoder().decode(data));
    close() {}
  }
  vi.stubGlobal("WebSocket", Wire);
  const attachment = new Attachment("id", new Terminal(), () => undefined);
  attachment.run(true);
  return {
    attachment,
    sent: () => sent.join(""),
    type: (text: string) => [...text].map((key) => attachment.type(new TextEncoder().encode(key))),
    accept: () => latest.onmessage?.({ data: '{"type":"reset","cols":80,"rows":24}' }),
    cut() {
      latest.onclose?.({ code: 1006 });
      vi.advanceTimersByTime(200);
    },
  };
}

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

test("keys wait for a connection that is being made, and are sent once", () => {
  const { type, accept, sent } = start();
  type("ls\r");
  accept();
  accept();
  expect(sent()).toBe("ls\r");
});

test("keys that waited in vain are said to be lost", () => {
  const { attachment, type, accept, sent } = start();
  type("ls\r");
  attachment.run(false);
  attachment.run(true);
  accept();
  expect([sent(), attachment.unsent.get()]).toEqual(["", true]);
});

test("the rest of a line whose start was lost is not run", () => {
  const { attachment, type, accept, cut, sent } = start();
  accept();
  cut();
  type("cd build && ");
  accept();
  type("rm -r *\r");
  expect([sent(), attachment.unsent.get()]).toEqual(["", true]);
  type("ls\r");
  expect([sent(), attachment.unsent.get()]).toEqual(["ls\r", false]);
});

test.each([
  ["a pause", 2000, "q"],
  ["Ctrl-C", 0, "\x03"],
])("%s ends a lost line too", (_, pause, key) => {
  const { type, accept, cut, sent } = start();
  cut();
  type("a");
  accept();
  vi.advanceTimersByTime(pause);
  type(key);
  expect(sent()).toBe(key);
});
