// This worker keeps no copy of the app, so it can never serve a stale one.
// It shows a page while the Host is away, shows what the Host pushes, and opens what a notification is about.

const root = self.registration.scope;

const offlinePage = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>Fleet</title>
<style>
  body { margin: 0; height: 100dvh; display: grid; place-items: center; font: 15px/1.6 system-ui, sans-serif; text-align: center;
    background: light-dark(#f7f7f8, #101114); color: light-dark(#1b1c21, #ececf0) }
  main { max-width: 21rem; padding: 1.5rem }
  h1 { margin: 0; font-size: 1.125rem }
  p { margin: .25rem 0 1.25rem; color: light-dark(#4b4d57, #b4b6c0) }
  button { height: 44px; padding: 0 1rem; border: 0; border-radius: 6px; font: inherit; background: #4f52d9; color: #fff; cursor: pointer }
</style>
<main>
  <h1>The Host cannot be reached</h1>
  <p>Check your connection, and that the Host is running. Fleet will open by itself when it answers.</p>
  <button onclick="location.reload()">Try now</button>
</main>
<script>
  async function look() {
    const answer = await fetch(${JSON.stringify(`${root}api/health`)}, { signal: AbortSignal.timeout(5000) }).catch(() => {});
    if (answer?.headers.has("Fleet-Api")) location.reload();
    else setTimeout(look, 2000);
  }
  setTimeout(look, 2000);
  navigator.serviceWorker.onmessage = ({ data }) => data.open && location.assign(data.open);
</script>
</html>`;

self.addEventListener("install", (event) => {
  self.skipWaiting();
  // Where the browser can, it then does not even wake this worker for anything but a page.
  event.addRoutes?.(["cors", "no-cors", "same-origin"].map((requestMode) => ({ condition: { requestMode }, source: "network" })));
});

self.addEventListener("activate", (event) => event.waitUntil(self.clients.claim()));

const isApp = (url) => !/^(api|ws)\//.test(url.slice(root.length));

self.addEventListener("fetch", (event) => {
  const { mode, method, url } = event.request;
  if (mode === "navigate" && method === "GET" && isApp(url)) event.respondWith(page(event.request));
});

async function page(request) {
  const answer = await fetch(request).catch(() => undefined);
  // A proxy answers for a Host that is down. Its other answers, such as its own sign-in, must be seen.
  if (answer && (answer.headers.has("Fleet-Api") || ![502, 503, 504].includes(answer.status))) return answer;
  return new Response(offlinePage, { status: 503, headers: { "Content-Type": "text/html; charset=utf-8" } });
}

// The app's tabs give their own notifications the same tags, so that one signal never shows twice.
const tagPrefix = `fleet:${new URL(root).pathname}:`;
const icon = `${root}icon-192.png`;

function within(path) {
  const { href } = new URL(path ?? "", root);
  return href.startsWith(root) ? href : root;
}

// Every push must show something, or the browser ends the subscription. None asks the Host
// anything: that would count as a use of the sign-in, and keep a lost phone signed in.
self.addEventListener("push", (event) => event.waitUntil(pushed(read(event.data))));

function read(data) {
  const unreadable = { title: "Fleet needs you", path: "inbox", tag: "unreadable" };
  try {
    return { ...unreadable, ...data.json() };
  } catch {
    return unreadable;
  }
}

async function pushed({ title, body, path, tag: name, signal, rev, many, deny, open = [], openRev = 0 }) {
  const tag = tagPrefix + name;
  await self.registration.showNotification(title, {
    body,
    tag,
    icon,
    renotify: !signal,
    requireInteraction: Boolean(signal || many),
    // There is no Allow: a notification cannot show all that it would allow.
    actions: deny ? [{ action: "deny", title: "Deny" }] : [],
    data: many ? { url: within(path), signals: open, rev: openRev || undefined } : { url: within(path), signals: [signal], rev, deny },
  });
  const shown = await self.registration.getNotifications();
  // Safari does not replace by tag.
  for (const twin of shown.filter((other) => other.tag === tag).slice(0, -1)) twin.close();
  const settled = ({ data }) => data?.rev <= openRev && !data.signals.some((id) => open.includes(id));
  for (const other of shown) if (other.tag !== tag && settled(other)) other.close();
  // A tab may already have seen its signal close.
  for (const tab of await self.clients.matchAll({ type: "window" })) tab.postMessage({ pushed: tag });
}

self.addEventListener("pushsubscriptionchange", (event) => event.waitUntil(resubscribe(event.newSubscription)));

async function resubscribe(given) {
  const { publicKey } = await post("push/key");
  const subscription = given ?? (await self.registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: publicKey }));
  const { endpoint, keys } = subscription.toJSON();
  await post("push/devices", { endpoint, p256dh: keys.p256dh, auth: keys.auth });
}

/** Makes a change as whoever this browser is signed in as. It throws a sentence for a person. */
async function post(route, body = {}) {
  const { csrfToken } = await ask("auth/status");
  if (!csrfToken) throw new Error("You are signed out.");
  return ask(route, {
    method: "POST",
    headers: { "X-CSRF-Token": csrfToken, "Content-Type": "application/json" },
    body: JSON.stringify(body),
  });
}

async function ask(route, request) {
  const answer = await fetch(`${root}api/${route}`, { ...request, signal: AbortSignal.timeout(10_000) }).catch(() => undefined);
  if (!answer?.headers.has("Fleet-Api")) throw new Error("The Host cannot be reached.");
  const result = await answer.json();
  if (answer.ok) return result;
  throw Object.assign(new Error(`${result.detail[0].toUpperCase()}${result.detail.slice(1)}.`), { code: result.code });
}

self.addEventListener("notificationclick", (event) => {
  const { notification, action } = event;
  notification.close();
  event.waitUntil(action === "deny" ? deny(notification) : show(within(notification.data?.url)));
});

async function deny({ body, tag, data }) {
  try {
    await post(`approvals/${encodeURIComponent(data.deny)}`, { decision: "deny" });
  } catch (error) {
    const late = error.code === "already_decided" || error.code === "not_found";
    await self.registration.showNotification(late ? "Too late to deny" : "Deny did not go through", {
      body: `${error.message} Tap to open it.\n${body}`,
      // One that is about no open signal must not be cleared as settled.
      tag: late ? `${tagPrefix}late:${data.deny}` : tag,
      icon,
      renotify: true,
      requireInteraction: true,
      data: late ? { url: data.url } : data,
    });
  }
}

async function show(url) {
  // The most recently focused comes first. Those of another Host at this origin have another worker.
  const windows = (await self.clients.matchAll({ type: "window" })).filter((other) => isApp(other.url));
  const tab = windows.find((other) => other.url === url) ?? windows[0];
  if (!tab) return self.clients.openWindow(url);
  // The app goes there by itself, since loading it afresh would lose what is on its screen.
  tab.postMessage({ open: url });
  return tab.focus();
}
