export type Entry = chrome.devtools.network.Request;

/** Comfortably more than a listing holds while listings are still being polled. */
const CAPACITY = 100_000;

/**
 * Entries have no id, and identical requests can start in the same millisecond. Their wait for the first byte, in
 * fractions of a microsecond, tells them apart. Only a hash is kept, because the URL may hold a credential.
 */
function fingerprint({ startedDateTime, request, timings }: Entry): number {
  const text = `${startedDateTime} ${timings?.wait} ${request.method} ${request.url}`;
  let [low, high] = [0x811c9dc5, 0x9e3779b9];
  for (let i = 0; i < text.length; i++) {
    low = Math.imul(low ^ text.charCodeAt(i), 0x01000193);
    high = Math.imul(high ^ (high >>> 15) ^ text.charCodeAt(i), 0x85ebca6b);
  }
  return (high >>> 11) * 2 ** 32 + (low >>> 0);
}

function isAnswered({ response }: Entry): boolean {
  return response.status > 0 || Boolean(Reflect.get(response, '_error'));
}

/** DevTools reports a request in an event, in any number of listings, or in both. This lets each through once. */
export class Ledger {
  readonly #tallies = new Map<number, { announced: number; taken: number }>();

  /** Whether the request of this event is new. */
  announce(entry: Entry): boolean {
    const tally = this.#tally(fingerprint(entry));
    if (++tally.announced <= tally.taken) return false;
    tally.taken++;
    return true;
  }

  /** The answered requests of this listing that are new. */
  sift(listing: readonly Entry[]): Entry[] {
    const listed = new Map<number, number>();
    // An older part of so long a listing may have been taken and forgotten.
    return listing.slice(-CAPACITY / 2).filter((entry) => {
      if (!isAnswered(entry)) return false;
      const key = fingerprint(entry);
      const nth = (listed.get(key) ?? 0) + 1;
      listed.set(key, nth);
      const tally = this.#tally(key);
      if (nth <= tally.taken) return false;
      tally.taken++;
      return true;
    });
  }

  #tally(key: number): { announced: number; taken: number } {
    const tally = this.#tallies.get(key) ?? { announced: 0, taken: 0 };
    this.#tallies.set(key, tally);
    // In one sweep, because a Map is slow to find its first key after many single deletions.
    if (this.#tallies.size > CAPACITY) {
      for (const old of [...this.#tallies.keys()].slice(0, CAPACITY / 4)) this.#tallies.delete(old);
    }
    return tally;
  }
}
