// Carries events to one of the core's pacers, and wakes the requests that it lets go.
import type { Core, Input } from '../web/core/calls.ts';
import type { Lane, Verdict } from '../web/core/generated/pacer.ts';

type Step = Input<'pace.step'>;
type Refusal = { status: number; headers: [string, string][]; body?: string };
type Listener = (lane: Lane) => void;

/** One request's place in the queue. */
export interface Turn {
  /** Resolves when the request may go, or with the pacer's own refusal. */
  next(): Promise<Refusal | undefined>;
  answer(response: Response, body?: string): Promise<Verdict>;
  leave(): void;
}

interface Waiter {
  resolve(refusal?: Refusal): void;
  reject(reason: unknown): void;
  listener: Listener;
}

const reportMs = 5000;
const now = (): number => performance.timeOrigin + performance.now();

let warnedAt = -Infinity;

/** Warns of a lane that stands still, and of a queue that keeps moving, at most twice a minute. */
function warn(lane: Lane): void {
  if (now() - warnedAt < 30_000) return;
  warnedAt = now();
  console.warn(`ratescope: ${lane.summary.message}`);
}

export class PaceQueue {
  readonly #waiters = new Map<number, Waiter>();
  #lastId = 0;
  #timer?: ReturnType<typeof setTimeout>;
  #reportAt = Infinity;

  constructor(
    private readonly core: Core,
    private readonly settings: Step['settings'],
  ) {}

  async status(): Promise<Lane[]> {
    return this.core.call('pace.status', { settings: this.settings, now_ms: now() });
  }

  join(request: NonNullable<Step['add']>, signal?: AbortSignal | null, listener: Listener = warn): Turn {
    signal?.throwIfAborted();
    const id = ++this.#lastId;
    let isOver = false;
    let turn: Promise<Refusal | undefined>;
    // The wait is set up before each step, since the step that retries a request may also let it go.
    const wait = (): void => {
      turn = new Promise((resolve, reject) => this.#waiters.set(id, { resolve, reject, listener }));
      turn.catch(() => {});
    };
    const abort = (): void => this.#waiters.get(id)?.reject(signal?.reason);
    signal?.addEventListener('abort', abort);
    wait();
    this.#step({ id, add: request }).catch((error) => this.#waiters.get(id)?.reject(error));
    return {
      next: async () => {
        signal?.throwIfAborted();
        const refusal = await turn;
        isOver = refusal !== undefined;
        return refusal;
      },
      answer: async ({ status, headers }, body) => {
        wait();
        const answer = { status, headers: [...headers], body };
        // Whatever befalls the core, the caller gets the response that it may have paid for.
        const verdict = await this.#step({ id, answer }).catch((): Verdict => ({}));
        isOver = !verdict.retry && !verdict.needs_body;
        return verdict;
      },
      leave: () => {
        signal?.removeEventListener('abort', abort);
        this.#waiters.delete(id);
        if (!isOver) this.#step({ id, cancel: true }).catch(() => {});
      },
    };
  }

  async #step(event: Omit<Step, 'settings' | 'now_ms'>): Promise<Verdict> {
    const step = await this.core
      .call('pace.step', { ...event, settings: this.settings, now_ms: now() })
      .catch((error) => {
        // A core that has crashed has forgotten the queue.
        if (error?.detail?.code === 'core.crashed') for (const { reject } of this.#waiters.values()) reject(error);
        throw error;
      });
    for (const { id, refusal } of step.due ?? []) {
      this.#waiters.get(id)?.resolve(refusal);
      this.#waiters.delete(id);
    }
    clearTimeout(this.#timer);
    if (step.waiting === 0) {
      this.#reportAt = Infinity;
    } else {
      const isLong = step.wake_ms - now() > reportMs && this.#reportAt === Infinity;
      this.#reportAt = Math.min(this.#reportAt, isLong ? 0 : now() + reportMs);
      if (this.#reportAt <= now()) void this.#report();
      const wakeAt = Math.min(step.wake_ms || Infinity, this.#reportAt);
      this.#timer = setTimeout(() => this.#step({}).catch(() => {}), Math.ceil(wakeAt - now()));
    }
    return step.verdict;
  }

  async #report(): Promise<void> {
    this.#reportAt = now() + reportMs;
    const listeners = new Set([...this.#waiters.values()].map(({ listener }) => listener));
    for (const lane of await this.status().catch(() => [])) {
      if (lane.waiting > 0) for (const listener of listeners) listener(lane);
    }
  }
}
