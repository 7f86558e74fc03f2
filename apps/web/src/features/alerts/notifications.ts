import type { Signal } from "@/api/types";
import { baseURL } from "@/lib/base";
import { savedStore, storageKey } from "@/lib/saved";
import { createStore } from "@/lib/store";
import { claim, ledger } from "./claims";
import { muted } from "./tones";

const readPermission = () => ("Notification" in window ? Notification.permission : "unsupported");

export const permission = createStore(readPermission());
addEventListener("focus", () => permission.set(readPermission()));

/** A page cannot give a permission back, so turning notifications off is a setting of its own. */
export const wanted = savedStore("notifications", true);

/** Call it only from a button. */
export async function turnOn() {
  wanted.set(true);
  permission.set(await Notification.requestPermission());
}

/** A signal's id comes back when the same thing goes wrong again. */
export const keyOf = (signal: Signal) => `${signal.id}@${signal.createdAt}`;

const tagPrefix = storageKey("signal:");
const notified = ledger("notified");
/** Those that this page showed by itself, for want of a service worker. */
const own = new Set<Notification>();
let openTags: Set<string> | undefined;
/** Those that this tab has lately seen close. A push can come later than that. */
let settledTags: string[] = [];

navigator.serviceWorker?.addEventListener("message", ({ data }: MessageEvent<{ pushed?: string }>) => {
  if (data.pushed && settledTags.includes(data.pushed)) close((tag) => tag === data.pushed).catch(() => {});
});

/** The push that this browser has been asked to keep up: for whom, under which sign-in, and of what. */
export const pushWish = savedStore<{ personId: string; signIn: string; endpoint: string; events: string[] } | null>("push", null);

export async function worker() {
  const registration = await navigator.serviceWorker?.getRegistration(baseURL).catch(() => undefined);
  return registration?.active ? registration : undefined;
}

/** Shows a notification that stays until it is clicked, or its signal closes. */
export async function notify(signal: Signal, go: (path: string) => void) {
  // Safari does not replace by tag, so there the push would be a second one.
  if (navigator.vendor.startsWith("Apple") && pushWish.get()?.events.includes("signal.opened")) return;
  const key = keyOf(signal);
  if (readPermission() !== "granted" || !wanted.get() || notified.has(key) || !(await claim(key, 5000))) return;
  notified.add([key]);
  const path = signal.sessionId ? `sessions/${signal.sessionId}` : "inbox";
  const url = new URL(path, baseURL).href;
  const data = { url, signals: [signal.id], rev: signal.rev };
  const title = signal.approvalId ? "An agent needs your approval" : signal.questionId ? "An agent has a question" : "Fleet needs you";
  const options = { body: signal.title, tag: tagPrefix + key, requireInteraction: true, silent: muted.get() || null, data };
  // Android has only the worker's kind, which also outlives this tab.
  const registration = await worker();
  if (registration) {
    // A push may have come first, and has a Deny that this would take away.
    if ((await registration.getNotifications({ tag: options.tag })).length === 0) await registration.showNotification(title, options);
  } else {
    const notification = new Notification(title, options);
    own.add(notification);
    notification.onclick = () => {
      window.focus();
      go(`/${path}`);
      notification.close();
    };
  }
  if (!openTags?.has(options.tag)) await close((tag) => tag === options.tag); // it was answered meanwhile
}

/** Closes the notifications of signals that are no longer open: the first time, those left by an earlier page too. */
export async function keepOnly(signals: Signal[]) {
  const before = openTags;
  const now = new Set(signals.map((signal) => tagPrefix + keyOf(signal)));
  openTags = now;
  settledTags = [...settledTags, ...(before ?? [])].filter((tag) => !now.has(tag)).slice(-300);
  // Only what this tab saw close: another tab may be ahead of it, and have shown one that it has yet to hear of.
  const seenClosed = (tag: string) => Boolean(before?.has(tag)) || (tag === `${tagPrefix}many` && now.size === 0);
  await close((tag) => !now.has(tag) && (before ? seenClosed(tag) : tag.startsWith(tagPrefix)));
}

export const closeNotifications = () => close((tag) => tag.startsWith(storageKey("")));

async function close(settled: (tag: string) => boolean) {
  if (readPermission() !== "granted") return;
  for (const notification of [...own, ...((await (await worker())?.getNotifications()) ?? [])]) {
    if (!settled(notification.tag)) continue;
    notification.close();
    own.delete(notification);
  }
}
