// This runs in the inspected page. It travels as text, so it may use nothing from outside its own body.
import type { Reply } from '../../web/core/generated/mock.ts';
import type {
  Answer,
  CountMissed,
  Ending,
  Gate,
  Missed,
  News,
  Outgoing,
  Passage,
  Question,
  Settings,
} from './protocol.ts';

/** Parks requests until the devtools page has collected and answered them. If that falls silent, it lets them all go. */
export function installGate(
  name: string,
  first: Settings,
  wrappers: ((gate: Gate) => void)[],
  countMissed: CountMissed,
): void {
  // A script given to a reload runs in every frame, but only the top one is ever asked.
  if (window !== top || Symbol.for(name) in window) return;
  const SILENCE_MS = 4000;
  const RESTORED_SILENCE_MS = 1500;
  const TICK_MS = 500;
  const MAX_BODY_LENGTH = 1 << 20;
  const about = { document: `${Math.random()}`, late: document.scripts.length > 0 };
  const parked = new Map<string, { question: Question; resume(reply?: Reply): void }>();
  const held = new Set<() => void>();
  const questions: Question[] = [];
  const endings: Ending[] = [];
  // A style sheet, because a framework may object to an element that it did not make.
  const badge = new CSSStyleSheet();
  let pattern: RegExp | undefined;
  let watchdog: ReturnType<typeof setInterval> | undefined;
  let silentTicks = 0;
  let serial = 0;
  let stoppedAt = 0;
  let missed: Missed;

  function start(settings: Settings): void {
    silentTicks = 0;
    const isOn = pattern !== undefined;
    pattern = new RegExp(settings.pattern, 'i');
    if (!document.adoptedStyleSheets.includes(badge)) document.adoptedStyleSheets.push(badge);
    if (isOn) return;
    missed = countMissed(stoppedAt, pattern);
    badge.replaceSync(`:root::after { all: initial; content: ${JSON.stringify(settings.badge)}; position: fixed;
      inset: auto 8px 8px auto; z-index: 2147483647; padding: 3px 10px; border-radius: 1em; pointer-events: none;
      background: #f0b84d; color: #1f1f1f; font: 600 12px system-ui, sans-serif }`);
    // Ticks and not the time, so that a page that was busy or paused does not take that for silence.
    watchdog = setInterval(() => {
      if (++silentTicks * TICK_MS >= SILENCE_MS) stop();
    }, TICK_MS);
  }

  function stop(answers: Answer[] = []): void {
    deliver(answers);
    if (pattern) stoppedAt = performance.now();
    pattern = undefined;
    clearInterval(watchdog);
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((sheet) => sheet !== badge);
    questions.length = 0;
    deliver([...parked.keys()].map((id) => ({ id })));
    for (const release of held) release();
  }

  function deliver(answers: Answer[]): void {
    for (const { id, reply } of answers) {
      parked.get(id)?.resume(reply);
      parked.delete(id);
    }
  }

  function exchange(settings: Settings, answers: Answer[]): string {
    start(settings);
    deliver(answers);
    const news: News = { ...about, missed, questions: questions.splice(0), endings: endings.splice(0) };
    return JSON.stringify(news);
  }

  function afterQueue(reply: Reply | undefined, resolve: (reply?: Reply) => void): void {
    const release = (): void => {
      held.delete(release);
      resolve(reply);
    };
    held.add(release);
    if (reply?.delay_ms) setTimeout(release, reply.delay_ms);
    else release();
  }

  function enter(request: Outgoing, stack: string): Passage {
    if (!pattern) return { reply: Promise.resolve(undefined), end: (): void => undefined };
    const id = `${about.document} ${++serial}`;
    const question = { ...request, body: request.body.slice(0, MAX_BODY_LENGTH), id, atMs: Date.now(), stack };
    questions.push(question);
    return {
      reply: new Promise((resolve) => parked.set(id, { question, resume: (reply) => afterQueue(reply, resolve) })),
      end: (aborted: boolean): void => void endings.push({ id, aborted }),
    };
  }

  function limits(url: string): string | undefined {
    if (!pattern || !URL.canParse(url, document.baseURI)) return undefined;
    const [absolute = ''] = new URL(url, document.baseURI).href.split('#');
    return /^https?:/.test(absolute) && pattern.test(absolute) ? absolute : undefined;
  }

  /** While the page was in the back/forward cache, its answers went to another page, and the limit may have ended. */
  function restore({ persisted }: PageTransitionEvent): void {
    if (!persisted) return;
    questions.length = 0;
    for (const { question } of parked.values()) questions.push({ ...question, atMs: Date.now() });
    silentTicks = (SILENCE_MS - RESTORED_SILENCE_MS) / TICK_MS;
  }

  addEventListener('pageshow', restore);
  Object.defineProperty(window, Symbol.for(name), { value: { exchange, stop } });
  // The wrappers stay when the gate stops, and then pass everything on: the page may have wrapped or kept them.
  for (const wrap of wrappers) wrap({ limits, enter });
  start(first);
}
