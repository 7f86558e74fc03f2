import { createDecipheriv, createECDH, hkdfSync, randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { expect } from "@playwright/test";

/** Takes webhooks and pushes on loopback. For a push it is both the push service and the browser's own decryption. */
export async function startReceiver() {
  const ecdh = createECDH("prime256v1");
  const [publicKey, auth] = [ecdh.generateKeys(), randomBytes(16)];
  const requests = [];
  const server = createServer(async (request, response) => {
    const status = receiver.status;
    requests.push({ path: request.url, headers: request.headers, body: await buffer(request) });
    response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const receiver = {
    url: `http://127.0.0.1:${server.address().port}`,
    keys: { p256dh: publicKey.toString("base64url"), auth: auth.toString("base64url") },
    status: 201,
    close: () => server.close().closeAllConnections(),
    async next() {
      await expect.poll(() => requests.length, { intervals: [20] }).toBeGreaterThan(0);
      return requests.shift();
    },
    /** The text of the next request, decrypted as RFC 8291 says. */
    async nextPush() {
      const { body } = await receiver.next();
      const [salt, sender] = [body.subarray(0, 16), body.subarray(21, 86)];
      const derive = (secret, salt, info, length) => Buffer.from(hkdfSync("sha256", secret, salt, info, length));
      const material = derive(ecdh.computeSecret(sender), auth, Buffer.concat([Buffer.from("WebPush: info\0"), publicKey, sender]), 32);
      const part = (name, length) => derive(material, salt, `Content-Encoding: ${name}\0`, length);
      const cipher = createDecipheriv("aes-128-gcm", part("aes128gcm", 16), part("nonce", 12)).setAuthTag(body.subarray(-16));
      const padded = Buffer.concat([cipher.update(body.subarray(86, -16)), cipher.final()]);
      return padded.subarray(0, padded.lastIndexOf(2)).toString();
    },
  };
  return receiver;
}

/** Runs in a page or a worker. The real PushManager would contact an outside service, so it is never called. */
export function standInForPushManager({ url, keys }) {
  if (!globalThis.PushManager || origin === "null") return; // a new tab's blank page
  const kept = globalThis.localStorage ?? {};
  const current = () =>
    kept.endpoint
      ? { endpoint: kept.endpoint, toJSON: () => ({ endpoint: kept.endpoint, keys }), unsubscribe: async () => delete kept.endpoint }
      : null;
  PushManager.prototype.getSubscription = async () => current();
  PushManager.prototype.subscribe = async ({ userVisibleOnly, applicationServerKey }) => {
    if (!userVisibleOnly || applicationServerKey.length !== 87) throw new Error("A browser would refuse these options.");
    kept.endpoint = `${url}/${globalThis.localStorage ? "page" : "worker"}`;
    return current();
  };
}
