import { installGate } from './gate.ts';
import { countMissed } from './missed.ts';
import type { Answer, News, Settings } from './protocol.ts';
import { wrapFetch } from './wrap-fetch.ts';
import { wrapXhr } from './wrap-xhr.ts';

const { inspectedWindow } = chrome.devtools;

const NAME = 'ratescope.gate';
const GATE = `window[Symbol.for('${NAME}')]`;
/** Chromium drops a question put as the document changes. */
const PATIENCE_MS = 300;
/** Some questions fail during any navigation. */
const FAILURES_BELIEVED = 100;

export interface Listener {
  heard(news: News): void;
  setReachable(reachable: boolean): void;
}

/** Keeps a gate in the inspected page and talks to it. Without permissions, the only way in is to evaluate an expression. */
export class PageLink {
  readonly #answers: Answer[] = [];
  readonly #metronome = new Worker(chrome.runtime.getURL('metronome.js'));
  /** When the question that is still open was put. */
  #askedAtMs?: number;
  #closed = false;
  #failures = 0;
  #isMissing = true;

  constructor(
    public settings: Settings,
    private readonly listener: Listener,
  ) {
    this.#metronome.onmessage = (): void => this.#exchange();
  }

  answer(answer: Answer): void {
    this.#answers.push(answer);
  }

  /** Only this reload puts the gate in before the page's first script. It can send a form again, so it is the user's call. */
  reload(): void {
    inspectedWindow.reload({ injectedScript: this.#installer() });
  }

  close(): void {
    this.#closed = true;
    this.#metronome.terminate();
    inspectedWindow.eval(`${GATE}?.stop(${JSON.stringify(this.#answers)})`, () => undefined);
  }

  #installer(): string {
    return `(${installGate})('${NAME}', ${JSON.stringify(this.settings)}, [${wrapFetch}, ${wrapXhr}], ${countMissed});`;
  }

  /** An answer that comes after the patience has run out still counts. */
  #exchange(): void {
    const nowMs = performance.now();
    if (this.#closed || (this.#askedAtMs !== undefined && nowMs - this.#askedAtMs < PATIENCE_MS)) return;
    this.#askedAtMs = nowMs;
    const exchange = `${GATE}?.exchange(${JSON.stringify(this.settings)}, ${JSON.stringify(this.#answers.splice(0))}) ?? ''`;
    inspectedWindow.eval((this.#isMissing ? this.#installer() : '') + exchange, (...[text]: unknown[]) => {
      if (this.#askedAtMs === nowMs) this.#askedAtMs = undefined;
      if (!this.#closed) this.#receive(text);
    });
  }

  #receive(text: unknown): void {
    this.#isMissing = !text;
    this.#failures = text ? 0 : this.#failures + 1;
    this.listener.setReachable(this.#failures < FAILURES_BELIEVED);
    if (typeof text === 'string' && text) this.listener.heard(JSON.parse(text));
  }
}
