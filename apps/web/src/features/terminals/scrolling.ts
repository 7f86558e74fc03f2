import type { Terminal } from "@xterm/xterm";
import { limits, type Target, Wheel } from "./wheel";

/** How far a finger moves before it is no longer a tap, in pixels. */
const slop = 8;
/** The time in which a flick loses two thirds of its speed. */
const glideMs = 325;

/** Takes over the wheel from xterm.js, which sends a program one key for each event of any size, and adds touch, which it lacks. */
export function controlScrolling(xterm: Terminal, box: HTMLElement, signal: AbortSignal) {
  const wheel = new Wheel();
  const options = { signal, capture: true, passive: false };
  const linePx = () => (box.querySelector(".xterm-screen")?.clientHeight ?? 0) / xterm.rows || 16;
  let relaying = false;

  function target(): Target {
    if (!["none", "x10"].includes(xterm.modes.mouseTrackingMode)) return "reports";
    return xterm.buffer.active.type === "alternate" ? "keys" : "scrollback";
  }

  function scroll(steps: number, { clientX, clientY }: { clientX: number; clientY: number }) {
    if (target() === "scrollback") return xterm.scrollLines(steps);
    // xterm.js knows the encoding that the program asked for.
    const step = { deltaY: Math.sign(steps), deltaMode: WheelEvent.DOM_DELTA_LINE, clientX, clientY };
    relaying = true;
    for (let i = 0; i < Math.abs(steps); i++) xterm.element?.dispatchEvent(new WheelEvent("wheel", step));
    relaying = false;
  }

  function onWheel(event: WheelEvent) {
    if (relaying) return;
    event.stopPropagation();
    if (event.ctrlKey || event.metaKey) return; // the browser's zoom
    event.preventDefault();
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    const lines = event.deltaY * ([1 / linePx(), 1, xterm.rows][event.deltaMode] ?? 0);
    scroll(wheel.steps({ lines, time: event.timeStamp, target: target(), rows: xterm.rows }), event);
  }

  let finger: { y: number; time: number; speed: number; dragging: boolean } | undefined;
  let part = 0;
  let gliding = 0;

  function drag(pixels: number, at: Touch) {
    part += pixels / linePx() / limits[target()].lines;
    scroll(Math.trunc(part), at);
    part %= 1;
  }

  function onTouchStart({ touches, timeStamp }: TouchEvent) {
    cancelAnimationFrame(gliding);
    part = 0;
    finger = touches[0] && touches.length === 1 ? { y: touches[0].clientY, time: timeStamp, speed: 0, dragging: false } : undefined;
  }

  function onTouchMove(event: TouchEvent) {
    const touch = event.touches[0];
    if (!finger || !touch) return;
    const pixels = finger.y - touch.clientY;
    if (!finger.dragging && Math.abs(pixels) < slop) return;
    if (event.cancelable) event.preventDefault();
    const speed = 0.7 * (pixels / Math.max(8, event.timeStamp - finger.time)) + 0.3 * finger.speed;
    finger = { y: touch.clientY, time: event.timeStamp, speed, dragging: true };
    drag(pixels, touch);
  }

  /** Only the scrollback glides: a program gets no more than the finger did. */
  function onTouchEnd({ changedTouches: [touch], timeStamp }: TouchEvent) {
    if (!finger || !touch || timeStamp - finger.time > 80) return;
    let { speed } = finger;
    let then = performance.now();
    const glide = () => {
      if (Math.abs(speed) < 0.05 || target() !== "scrollback" || signal.aborted) return;
      const ms = performance.now() - then;
      const left = Math.exp(-ms / glideMs);
      drag(speed * glideMs * (1 - left), touch);
      speed *= left;
      then += ms;
      gliding = requestAnimationFrame(glide);
    };
    glide();
  }

  box.addEventListener("wheel", onWheel, options);
  box.addEventListener("touchstart", onTouchStart, options);
  box.addEventListener("touchmove", onTouchMove, options);
  box.addEventListener("touchend", onTouchEnd, options);
  // Input scrolls to the end, and momentum must not carry the screen away from it again.
  xterm.onKey(() => wheel.halt());
  xterm.onData((text) => text && cancelAnimationFrame(gliding));
}
