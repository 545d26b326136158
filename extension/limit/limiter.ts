import { fullModuleUrl } from '../../web/core/client.ts';
import { Connection } from '../../web/core/connection.ts';
import type { Refusal, Reply } from '../../web/core/generated/mock.ts';
import type { PageLimit, PageLimitSummary } from '../../web/core/generated/wasmapi.ts';
import type { DevToolsCapture } from '../capture.ts';
import { Admissions, madeUpEntry } from './entries.ts';
import { label } from './labels.ts';
import { type Listener, PageLink } from './link.ts';
import type { Ending, Missed, News, Question, Settings } from './protocol.ts';
import { urlPattern } from './urls.ts';

/** The limit that is on, and what it has done. */
export interface Running extends PageLimitSummary {
  urls: string;
  /** Counts from 1 with each start or refill. The audit holds a page to a wait only while that run lasts. */
  run: number;
  admitted: number;
  refused: number;
  /** The cause for which the next request will be refused. */
  armed?: Refusal;
  /** Set when it is on for that one refusal only. */
  once?: boolean;
  late?: boolean;
  missed?: Missed;
  unreachable?: boolean;
}

function settingsFor(urls: string): Settings {
  return { pattern: urlPattern(urls), badge: label('limit_page.badge') };
}

/** "Limit this page": takes the page's requests to the core, and its replies to the page and the log. */
export class PageLimiter implements Listener {
  running?: Running;
  failure?: string;
  onChange?: () => void;
  /** A core of its own, so that no request waits for an analysis. */
  readonly #core = new Connection(fullModuleUrl);
  readonly #admissions = new Admissions();
  /** The core's flight for each request that has not ended, or 0. */
  readonly #flights = new Map<string, Promise<number>>();
  #link?: PageLink;
  #document?: string;
  #runs = 0;

  constructor(private readonly capture: DevToolsCapture) {
    capture.amend = (entry) => this.#admissions.amend(entry);
    addEventListener('pagehide', () => this.#link?.close());
  }

  presets(): Promise<string[]> {
    return this.#core.call('page.presets', {});
  }

  check(limit: PageLimit): Promise<PageLimitSummary> {
    return this.#core.call('page.check', limit);
  }

  /** Starts with full budgets. A limit that the core rejects changes nothing. */
  async start(urls: string, limit: PageLimit, extra: Partial<Running> = {}): Promise<void> {
    const summary = await this.#core.call('page.limit', limit);
    this.#flights.clear();
    this.failure = undefined;
    this.running = {
      ...summary,
      urls,
      run: ++this.#runs,
      admitted: 0,
      refused: 0,
      armed: this.running?.armed,
      ...extra,
    };
    this.#link ??= new PageLink(settingsFor(urls), this);
    this.#link.settings = settingsFor(urls);
    this.onChange?.();
  }

  /** The URLs count only where no limit is on. */
  async refuseNext(urls: string, armed: Refusal): Promise<void> {
    if (this.running && !this.running.once) this.#update({ armed });
    else await this.start(urls, {}, { armed, once: true });
  }

  disarm(): void {
    if (this.running?.once) this.stop();
    else this.#update({ armed: undefined });
  }

  stop(): void {
    this.#link?.close();
    this.#link = undefined;
    this.running = undefined;
    this.onChange?.();
  }

  reload(): void {
    this.#link?.reload();
  }

  setReachable(reachable: boolean): void {
    if (this.running?.unreachable !== !reachable) this.#update({ unreachable: !reachable });
  }

  heard({ document, late, missed, questions, endings }: News): void {
    if (document !== this.#document) for (const id of this.#flights.keys()) this.#end({ id, aborted: true });
    this.#document = document;
    if (this.running?.late !== late || this.running.missed?.count !== missed.count) this.#update({ late, missed });
    // A slot that was freed before a request was made must be free when that is decided.
    const earlier = endings.filter(({ id }) => this.#flights.has(id));
    const freed = Promise.all(earlier.map((ending) => this.#end(ending)));
    for (const question of questions) {
      this.#flights.set(
        question.id,
        freed.then(() => this.#decide(question)),
      );
    }
    for (const ending of endings) this.#end(ending);
  }

  #update(change: Partial<Running>): void {
    if (this.running) Object.assign(this.running, change);
    this.onChange?.();
  }

  async #decide(question: Question): Promise<number> {
    const { running } = this;
    const { id, method, headers, body, body_bytes, atMs } = question;
    if (!running) return 0;
    const refuse = running.armed;
    running.armed = undefined;
    try {
      const { host, pathname, search } = new URL(question.url);
      const request = { method, host, path: pathname, query: search.slice(1), headers, body, body_bytes, address: '' };
      const reply = await this.#core.call('page.decide', { request, now_ms: atMs, refuse });
      if (!this.#link) return 0;
      this.#link.answer({ id, reply });
      this.#record(question, reply, running);
      if (!reply.flight) this.#flights.delete(id);
      if (refuse && this.running?.once && !this.running.armed) this.stop();
      return reply.flight;
    } catch (failure) {
      this.#fail(failure);
      return 0;
    }
  }

  #record(question: Question, reply: Reply, running: Running): void {
    if (!reply.forward) this.capture.add(madeUpEntry(question, reply, running.once ? undefined : running.run));
    else if (!running.once) this.#admissions.expect(question, reply, running.run);
    running[reply.forward ? 'admitted' : 'refused']++;
    this.onChange?.();
  }

  async #end({ id, aborted }: Ending): Promise<void> {
    const pending = this.#flights.get(id);
    this.#flights.delete(id);
    const flight = await pending;
    if (flight) await this.#core.call('page.finish', { flight, aborted }).catch((failure) => this.#fail(failure));
  }

  /** Stopping lets every waiting request go. */
  #fail(failure: unknown): void {
    this.failure = (failure as Error).message;
    this.stop();
  }
}
