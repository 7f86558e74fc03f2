import { authQuery } from "@/api/auth";
import { cache } from "@/api/cache";
import { api, byId, call, readAll } from "@/api/client";
import { storageKey } from "@/lib/saved";
import { toast } from "@/ui/toasts";
import { blockedHint } from "./NotifyButton";
import { permission, pushWish, worker } from "./notifications";
import { change } from "./targets";

/** Why this browser cannot have push, and what to do about it. */
export function whyNoPush(allowed: string): string | undefined {
  if (!isSecureContext) return "Push needs HTTPS. Open Fleet at an https address.";
  // Only Safari's engine on iOS and iPadOS has both, and an iPad calls itself a Mac.
  const { standalone, maxTouchPoints } = navigator as Navigator & { standalone?: boolean };
  const apple = standalone !== undefined && maxTouchPoints > 1;
  if (apple && !standalone) {
    return "On an iPhone or iPad, only the installed app gets push. Tap Share, then Add to Home Screen, and open Fleet from there.";
  }
  if (allowed === "denied") return blockedHint;
  if (allowed === "unsupported" || !("PushManager" in window) || !navigator.serviceWorker) {
    return apple ? "Push needs iOS 16.4 or later." : "This browser has no push, or none in a private window.";
  }
}

function me() {
  const auth = cache.getQueryData(authQuery.queryKey);
  // Enough of the token to tell one sign-in from the next, and too little to use.
  return { personId: auth?.principal?.id ?? "", signIn: auth?.csrfToken?.slice(0, 6) ?? "" };
}

async function manager() {
  const registration = await worker();
  if (!registration) throw new Error("Fleet’s service worker is not running in this browser. Reload the page, and try again.");
  return registration.pushManager;
}

async function subscribe() {
  const pushManager = await manager();
  const { publicKey } = await call(api.POST("/api/push/key", { body: {} }));
  await (await pushManager.getSubscription())?.unsubscribe(); // it may be under the key of an earlier Host
  return pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey }).catch(() => {
    throw new Error("This browser could not reach its push service. Check that push messaging is on in its settings, and try again.");
  });
}

async function register(subscription: PushSubscription | null, events?: string[]) {
  const { endpoint = "", keys: { p256dh = "", auth = "" } = {} } = (subscription ?? (await subscribe())).toJSON();
  const device = await change(api.POST("/api/push/devices", { body: { endpoint, p256dh, auth, events } }));
  pushWish.set({ ...me(), endpoint, events: device.events });
}

async function forget() {
  pushWish.set(null);
  await (await (await worker())?.pushManager?.getSubscription())?.unsubscribe();
}

/** Two tabs must not subscribe at once, or each would undo the other. */
const alone = async (work: () => Promise<void>): Promise<void> => await navigator.locks.request(storageKey("push"), work);

/** Call it only from a button. */
export async function turnOnPush() {
  permission.set(await Notification.requestPermission());
  if (permission.get() === "default") throw new Error("Push needs your permission. Try again, and choose Allow when the browser asks.");
  if (permission.get() === "granted") await alone(() => register(null));
}

export const turnOffPush = (deviceId: string) =>
  alone(async () => {
    await change(api.DELETE("/api/push/devices/{id}", { params: byId(deviceId) }));
    await forget();
  });

export const choosePushEvents = (events: string[]) => alone(async () => register(await (await manager()).getSubscription(), events));

/** Makes the Host's device agree with this browser's subscription, after a new sign-in or a change that the worker missed. */
export const keepPushUp = () =>
  alone(async () => {
    const wish = pushWish.get();
    if (!wish) return;
    if (wish.personId !== me().personId || permission.get() !== "granted") return forget();
    const devices = await readAll((query) => api.GET("/api/push/devices", { params: { query } }));
    const subscription = await (await manager()).getSubscription();
    if (wish.signIn !== me().signIn || subscription?.endpoint !== wish.endpoint) return register(subscription, wish.events);
    if (devices.some((device) => device.current)) return;
    await forget();
    toast("Push to this device has been turned off. You can turn it on again in Settings.");
  });
