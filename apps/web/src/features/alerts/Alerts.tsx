import { useLocation, useNavigate, useParams } from "@tanstack/react-router";
import { useEffect, useRef } from "react";
import { useAuth } from "@/api/auth";
import { useSession, useSignals } from "@/api/resources";
import { connection, onChange } from "@/api/stream";
import { sessionLabel } from "@/api/types";
import { chime, reconnected } from "./chime";
import { keepOnly, keyOf, notify, pushWish } from "./notifications";
import { muted, wakeAudio } from "./tones";

const screens: Record<string, string> = { inbox: "Inbox", sessions: "Sessions", browse: "Browse", settings: "Settings" };

/** Each notification has to be closed by hand, so news of many signals at once shows only the first few. */
const mostAtOnce = 5;

/** An alert that the browser refuses is no fault of the page's: the count still shows. */
const ignore = () => {};

function useTitle(count: number) {
  const screen = useLocation({ select: ({ pathname }) => screens[pathname.split("/")[1] ?? ""] });
  const session = useSession(useParams({ strict: false, select: (params) => params.sessionId }));
  const place = session ? sessionLabel(session) : screen;
  useEffect(() => {
    document.title = `${count ? `(${count}) ` : ""}${place ? `${place} · ` : ""}Fleet`;
    return () => {
      document.title = "Fleet";
    };
  }, [count, place]);
  useEffect(() => {
    navigator.setAppBadge?.(count).catch(ignore);
    return () => void navigator.clearAppBadge?.().catch(ignore);
  }, [count]);
}

/** Tells a person who is not looking: by tone, tab title, app badge and notification. */
export function Alerts() {
  const signals = useSignals();
  const navigate = useNavigate();
  useTitle(signals?.length ?? 0);

  // Comparing lists, and not listening to the stream, also finds what was raised during an outage.
  const known = useRef<Set<string>>(undefined);
  useEffect(() => {
    if (!signals) return;
    const before = known.current;
    known.current = new Set(signals.map(keyOf));
    keepOnly(signals).catch(ignore);
    const news = before ? signals.filter((signal) => !before.has(keyOf(signal))) : [];
    for (const signal of news) chime("blocked", keyOf(signal));
    for (const signal of news.slice(0, mostAtOnce)) notify(signal, (to) => navigate({ to })).catch(ignore);
  }, [signals, navigate]);

  // A device ends with its sign-in, so each new one subscribes it again.
  const signIn = useAuth()?.csrfToken;
  useEffect(() => {
    if (signIn && pushWish.get()) import("./push").then(({ keepPushUp }) => keepPushUp()).catch(ignore);
  }, [signIn]);

  // Activity is never replayed, so this hears only of turns that end while the page is open.
  useEffect(
    () => onChange("activity", ({ id, value }) => value?.kind === "turn_ended" && value.result === "completed" && chime("done", id)),
    [],
  );

  useEffect(() => {
    let lost = false;
    return connection.subscribe(() => {
      if (lost && connection.get() === "live") reconnected();
      lost = connection.get() === "lost";
    });
  }, []);

  // Safari starts audio only within a gesture, and stops it again when a phone sleeps.
  useEffect(() => {
    const unmounted = new AbortController();
    for (const type of ["click", "keyup"]) addEventListener(type, () => muted.get() || wakeAudio(), unmounted);
    return () => unmounted.abort();
  }, []);

  return null;
}
