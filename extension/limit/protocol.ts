// What passes between the inspected page and the devtools page, as JSON.
import type { Reply, Request } from '../../web/core/generated/mock.ts';

export interface Settings {
  /** A regular expression for the URLs to limit. */
  pattern: string;
  badge: string;
}

export type Outgoing = Pick<Request, 'method' | 'headers' | 'body' | 'body_bytes'> & { url: string };

/** A request that waits in the page for its answer. */
export type Question = Outgoing & { id: string; atMs: number; stack: string };

/** Without a reply, the request goes to the network untouched. */
export interface Answer {
  id: string;
  reply?: Reply;
}

export interface Ending {
  id: string;
  aborted: boolean;
}

/** The requests to limited URLs that a document made before the gate was on. */
export interface Missed {
  count: number;
  /** Set where the browser's list of the document's requests was full, so that there may be more. */
  orMore: boolean;
}

/** Takes the page's time at which the gate was last on, or 0. */
export type CountMissed = (since: number, pattern: RegExp) => Missed;

export interface News {
  /** Differs for each document. */
  document: string;
  /** Whether the page's scripts may have run before the gate was there. */
  late: boolean;
  missed: Missed;
  questions: Question[];
  endings: Ending[];
}

/** A request's passage through the gate. `end` may be called at any time, and more than once. */
export interface Passage {
  reply: Promise<Reply | undefined>;
  end(aborted: boolean): void;
}

/** The gate, as the wrappers of fetch and XMLHttpRequest see it. */
export interface Gate {
  /** The absolute URL, if requests to it are being limited. */
  limits(url: string): string | undefined;
  enter(request: Outgoing, stack: string): Passage;
}
