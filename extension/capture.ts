import { Paced } from '../web/traffic/paced.ts';
import type { Policy } from '../web/traffic/policy.ts';
import type { Capture, Source } from '../web/traffic/source.ts';
import { type Entry, Ledger } from './ledger.ts';
import { Recording } from './recording.ts';
import { askPage, downloadInPage, rememberedPolicy, rememberPolicy, settings, siteOfPage } from './site.ts';

const { network } = chrome.devtools;

/**
 * Chromium sends no event for a `no-store` response whose body is never read, so it is asked for listings too.
 * Firefox announces everything, and loses the events of requests that are in flight when it makes a listing.
 */
const NEEDS_LISTINGS: boolean = location.protocol === 'chrome-extension:';
/** A listing copies DevTools' whole log on its main thread, so a longer one is made only on demand. */
const MAX_POLLED = 3000;
const BODY_PATIENCE_MS = { announced: 10_000, listed: 1000 } as const;
const PRESERVE_SETTING = 'preserve-log';

/** Records the inspected page's requests, each exactly once. */
export class DevToolsCapture implements Capture {
  failure?: string;
  onChange?: () => void;
  /** Sees each of DevTools' entries once, and may give another in its place. */
  amend: (entry: Entry) => Entry = (entry) => entry;
  #preserve: boolean = settings()?.getItem(PRESERVE_SETTING) === 'true';
  download: (url: string) => Promise<string> = downloadInPage;
  #site?: string;
  #policy?: Policy;
  #shown = false;
  readonly #ledger = new Ledger();
  #recording: Recording = this.#record();
  /** About how many requests DevTools' own log holds. */
  #listable = 0;
  #documentStart?: number;
  /** Navigations are dealt with in order, as a later one may be answered first. */
  #navigations: Promise<void> = Promise.resolve();
  readonly #polling = new Paced(() => this.#poll(), { restMs: 250, restFactor: 10 });

  constructor() {
    network.onRequestFinished.addListener((entry) => this.announce(entry));
    network.onNavigated.addListener(() => {
      const preserve = this.#preserve;
      this.#navigations = this.#navigations.then(() => this.#navigated(preserve));
    });
    void this.#followSite();
    if (NEEDS_LISTINGS) setInterval(() => this.#polling.request(), 500);
  }

  get source(): Promise<Source> {
    return this.#recording.log;
  }

  get lagging(): boolean {
    return NEEDS_LISTINGS && this.#listable > MAX_POLLED;
  }

  get preserve(): boolean {
    return this.#preserve;
  }

  set preserve(preserve: boolean) {
    this.#preserve = preserve;
    settings()?.setItem(PRESERVE_SETTING, `${preserve}`);
  }

  get policy(): Policy | undefined {
    return this.#policy;
  }

  set policy(policy: Policy | undefined) {
    if (this.#site) rememberPolicy(this.#site, policy);
    this.#usePolicy(policy);
  }

  #usePolicy(policy?: Policy): void {
    if (policy || this.#policy) void this.#recording.usePolicy(policy?.text);
    this.#policy = policy;
  }

  async #followSite(): Promise<void> {
    const site = await siteOfPage();
    if (site === undefined || site === this.#site) return;
    this.#site = site;
    this.#usePolicy(rememberedPolicy(site));
  }

  announce(entry: Entry): void {
    this.#listable++;
    if (this.#ledger.announce(entry)) this.add(this.amend(entry));
  }

  /** Records an entry without asking whether it is new. */
  add(entry: Entry): void {
    void this.#recording.take(entry, BODY_PATIENCE_MS.announced);
  }

  /** A hidden panel is not told of changes, so it analyses and draws nothing. */
  setShown(shown: boolean): void {
    this.#shown = shown;
    this.#changed();
  }

  clear(): void {
    this.#recording.close();
    this.#recording = this.#record();
    this.#usePolicy(this.#policy);
    this.failure = undefined;
    this.#changed();
  }

  #record(): Recording {
    return new Recording((failure) => {
      this.failure ??= failure?.message;
      this.#changed();
    });
  }

  #changed(): void {
    if (this.#shown) this.onChange?.();
  }

  async #poll(): Promise<void> {
    if (!this.lagging) await this.catchUp();
  }

  /** Takes what DevTools' log has that no event announced. */
  async catchUp(): Promise<void> {
    const { entries = [] } = await new Promise<{ entries?: unknown[] }>((resolve) => network.getHAR(resolve));
    this.#listable = entries.length;
    for (const entry of this.#ledger.sift(entries as Entry[]))
      void this.#recording.take(this.amend(entry), BODY_PATIENCE_MS.listed);
  }

  /** The event also fires for `pushState`, and can come after the new page's first requests, so the cut is by time. */
  async #navigated(preserve: boolean): Promise<void> {
    const start = await askPage<number>('performance.timeOrigin');
    if (start === undefined || start === this.#documentStart) return;
    this.#documentStart = start;
    void this.#followSite();
    if (!preserve) await this.#recording.forget(Math.floor(start));
    // A new document empties DevTools' log, which may make it short enough to poll again.
    if (this.lagging) void this.catchUp();
  }
}
