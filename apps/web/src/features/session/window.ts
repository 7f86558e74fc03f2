import { entryIdOf, fold } from "@/api/fold";
import type { Follower, Following } from "@/api/subscriptions";
import type { Entry, Schema, SessionEvent } from "@/api/types";

type Page = Schema<"TranscriptPage">;

/** Where a session's entries come from. */
export interface Source {
  /** The entries before an id, or the newest. */
  before: (id: number | undefined, limit: number) => Promise<Page>;
  /** The entries from an id onwards. */
  from: (id: number, limit: number) => Promise<Page>;
  follow: (after: number, follower: Follower) => Following;
}

export interface Limits {
  firstPage: number;
  page: number;
  entries: number;
  characters: number;
}

// A page can hold a megabyte, so the window has room for several: else loading one would push out what is being read.
const defaults: Limits = { firstPage: 20, page: 60, entries: 2000, characters: 6_000_000 };

export interface Snapshot {
  /** A run of the transcript with nothing missing, oldest first. */
  entries: readonly Entry[];
  hasOlder: boolean;
  hasNewer: boolean;
  /** Rises each time that the entries are replaced by a run from elsewhere. It is 0 before the first. */
  epoch: number;
  /** The entry at which this run was opened, unless it was at the end. */
  openedAt?: number;
  /** The read that failed last, until another is tried. */
  failure?: { error: unknown; retry: () => void };
}

/** The index of the first item whose id is not below `id`. */
export function indexFrom(items: readonly { id: number }[], id: number): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((items[middle]?.id ?? id) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

const weights = new WeakMap<object, number>();

function weightOf({ text = "", tool, approval, question, plan }: Entry): number {
  const rest = tool ?? approval ?? question ?? plan;
  if (rest && !weights.has(rest)) weights.set(rest, JSON.stringify(rest).length);
  return text.length + ((rest && weights.get(rest)) ?? 0);
}

/** The part of a transcript that is in memory: a bounded run of entries around the reader, which the stream keeps fresh. */
export class TranscriptWindow {
  /** The entry that is being read. What is furthest from it is dropped first. */
  reading = Infinity;
  /** When the stream last brought news, about any entry. */
  heardAt = 0;

  #entries: Entry[] = [];
  /** The ids that the window answers for. It holds every entry within them, and ignores events about any other. */
  #low = -Infinity;
  #high = Infinity;
  #epoch = 0;
  #openedAt?: number;
  #failure: Snapshot["failure"];
  /** The stream will not bring again what came up to here. */
  #seen = 0;
  #following?: Following;
  /** The one read whose answer is wanted. */
  #read?: { opens: boolean };

  constructor(
    private readonly source: Source,
    private readonly on: { changed: () => void; entry?: (entry: Entry) => void; reset?: () => void },
    private readonly limits = defaults,
  ) {}

  get opening() {
    return this.#read?.opens ?? false;
  }

  snapshot(): Snapshot {
    return {
      entries: [...this.#entries],
      hasOlder: this.#low > -Infinity,
      hasNewer: this.#high < Infinity,
      epoch: this.#epoch,
      openedAt: this.#openedAt,
      failure: this.#failure,
    };
  }

  /** Starts afresh around an entry, or at the end. What is held stays until the new run has come. */
  open(at?: number) {
    const { source, limits } = this;
    this.#start(
      () => Promise.all([source.before(at, limits.firstPage), at === undefined ? undefined : source.from(at, limits.page)]),
      ([older, newer]) => {
        this.#entries = [...older.items, ...(newer?.items ?? [])];
        this.#low = older.next ? Number(older.next) : -Infinity;
        this.#high = newer?.next ? Number(newer.next) - 1 : Infinity;
        this.#epoch++;
        this.#openedAt = at;
        this.reading = at ?? Infinity;
        this.#resume(Math.min(older.seq, newer?.seq ?? Infinity));
      },
      () => this.open(at),
      true,
    );
  }

  loadOlder() {
    const low = this.#low;
    if (this.#read || low === -Infinity) return;
    this.#start(
      () => this.source.before(low, this.limits.page),
      (page) => {
        if (this.#low !== low) return; // it was trimmed meanwhile, and the page no longer adjoins it
        this.#entries.unshift(...page.items);
        this.#low = page.next ? Number(page.next) : -Infinity;
        this.#resume(page.seq);
      },
      () => this.loadOlder(),
    );
  }

  loadNewer() {
    const high = this.#high;
    if (this.#read || high === Infinity) return;
    this.#start(
      () => this.source.from(high + 1, this.limits.page),
      (page) => {
        if (this.#high !== high) return;
        this.#entries.push(...page.items);
        this.#high = page.next ? Number(page.next) - 1 : Infinity;
        this.#resume(page.seq);
      },
      () => this.loadNewer(),
    );
  }

  close() {
    this.#following?.stop();
    this.#following = this.#read = undefined;
  }

  #start<T>(request: () => Promise<T>, take: (answer: T) => void, retry: () => void, opens = false) {
    const read = { opens };
    this.#read = read;
    const finish = (settle: () => void) => {
      if (this.#read !== read) return;
      this.#read = undefined;
      settle();
      this.#trim();
      this.on.changed();
    };
    request().then(
      (answer) => finish(() => take(answer)),
      (error: unknown) =>
        finish(() => {
          this.#failure = { error, retry };
        }),
    );
    if (this.#failure) {
      this.#failure = undefined;
      this.on.changed();
    }
  }

  /** Sees to it that the stream brings whatever has happened since a page was read. */
  #resume(seq: number) {
    if (!this.#following) {
      this.#seen = seq;
      this.#following = this.source.follow(seq, { events: (events) => this.#apply(events), reset: () => this.#reset() });
    } else if (seq < this.#seen) {
      this.#following.rewind(seq);
    }
  }

  #reset() {
    this.#following = undefined;
    this.on.reset?.();
    this.open(this.reading === Infinity ? undefined : this.reading);
  }

  #apply(events: SessionEvent[]) {
    let rewindTo = Infinity;
    let changed = false;
    for (const event of events) {
      if (event.seq > this.#seen) this.heardAt = Date.now();
      this.#seen = Math.max(this.#seen, event.seq);
      if (event.entry) this.on.entry?.(event.entry);
      const id = entryIdOf(event);
      // After an append that did not fit, later ones would leave a gap. The rewind brings them all.
      if (id < this.#low || id > this.#high || (rewindTo < Infinity && !event.entry)) continue;
      const at = indexFrom(this.#entries, id);
      const held = this.#entries[at]?.id === id ? this.#entries[at] : undefined;
      const next = fold(held, event);
      if (next === "stale") {
        rewindTo = held?.seq ?? 0;
      } else if (next && next !== held) {
        this.#entries.splice(at, held ? 1 : 0, next);
        changed = true;
      }
    }
    if (rewindTo < Infinity) this.#following?.rewind(rewindTo);
    if (!changed) return;
    this.#trim();
    this.on.changed();
  }

  #trim() {
    const entries = this.#entries;
    let characters = entries.reduce((sum, entry) => sum + weightOf(entry), 0);
    let [first, end] = [0, entries.length];
    const over = (share: number) => end - first > this.limits.entries * share || characters > this.limits.characters * share;
    if (!over(1)) return;
    const reading = indexFrom(entries, this.reading);
    // A quarter goes at once, so that it is seldom.
    while (over(0.75) && end - first > 2) {
      const dropped = reading - first >= end - 1 - reading ? entries[first++] : entries[--end];
      characters -= dropped ? weightOf(dropped) : 0;
    }
    // An id that is not held yet may still come, as catching up is not in the order of ids.
    if (first > 0) this.#low = entries[first]?.id ?? this.#low;
    if (end < entries.length) this.#high = entries[end - 1]?.id ?? this.#high;
    this.#entries = entries.slice(first, end);
  }
}
