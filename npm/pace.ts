// pacedFetch sends and sleeps for the core's pacer, which makes every decision.
import type { Core } from '../web/core/calls.ts';
import type { Lane } from '../web/core/generated/pacer.ts';
import { PaceQueue, type Turn } from './pace-queue.ts';

export type { Lane };

export interface PaceOptions {
  /** Limits to keep to from the first request, written like `500/min` or `200000tokens/min`. */
  limits?: string[];
  /** The longest, in seconds, that requests may stand still before they come back as refusals: 120, unless given. */
  maxWait?: number;
  /** The most requests that may wait: 100,000, unless given. */
  maxQueue?: number;
  /** Is told every few seconds of each lane in which requests wait. Without it, long waits go to `console.warn`. */
  onWait?(lane: Lane): void;
  /** The function that really sends. */
  fetch?: typeof fetch;
}

export type PacedFetch = typeof fetch & {
  /** The budgets and the queue of each origin, key and model. */
  status(): Promise<Lane[]>;
};

export interface PaceApi {
  /** Gives a `fetch` that learns an API's limits, holds requests until they fit, and retries refusals. */
  pacedFetch(options?: PaceOptions): PacedFetch;
}

const maxBody = 1 << 16;

/** Reads from a copy, and no further than the core does. */
async function startOfBody(response: Response): Promise<string> {
  const reader = response.clone().body?.pipeThrough(new TextDecoderStream()).getReader();
  let text = '';
  while (reader && text.length < maxBody) {
    const { value } = await reader.read().catch(() => ({ value: undefined }));
    if (value === undefined) break;
    text += value;
  }
  reader?.cancel().catch(() => {});
  return text.slice(0, maxBody);
}

/** Gives the text of a body that may be a prompt. */
async function promptOf(input: RequestInfo | URL, { body }: RequestInit, headers: Headers): Promise<string> {
  if (typeof body === 'string') return body;
  if (!headers.get('Content-Type')?.includes('json') || isStream(body)) return '';
  return body ? new Response(body).text() : input instanceof Request ? input.clone().text() : '';
}

const isStream = (body: unknown): boolean => body instanceof ReadableStream || Symbol.asyncIterator in Object(body);

/** A response's own headers cannot be changed. */
function withHeaders(response: Response, added: [string, string][]): Response {
  const headers = new Headers(response.headers);
  for (const [name, value] of added) headers.set(name, value);
  const copy = new Response(response.body, { status: response.status, statusText: response.statusText, headers });
  return Object.defineProperty(copy, 'url', { value: response.url });
}

/** Sends a request each time that its turn comes, until the pacer lets a response through. */
async function exchange(turn: Turn, send: () => Promise<Response>): Promise<Response> {
  for (;;) {
    const refusal = await turn.next();
    if (refusal) return new Response(refusal.body, { status: refusal.status, headers: refusal.headers });
    const response = await send();
    let verdict = await turn.answer(response);
    if (verdict.needs_body) verdict = await turn.answer(response, await startOfBody(response));
    if (!verdict.retry) return verdict.headers ? withHeaders(response, verdict.headers) : response;
    response.body?.cancel().catch(() => {});
  }
}

export function paceApiOver(core: Core): PaceApi {
  // Calls with the same settings share a queue, so that a program that makes many clients still has one pacer.
  const queues = new Map<string, PaceQueue>();
  return {
    pacedFetch({ limits = [], maxWait, maxQueue, onWait, fetch: send = globalThis.fetch } = {}) {
      const settings = {
        limits,
        max_wait_s: maxWait && Math.min(maxWait, 1e9),
        max_queue: maxQueue && Math.min(maxQueue, 1e9),
      };
      const name = JSON.stringify(settings);
      const queue = queues.get(name) ?? new PaceQueue(core, settings);
      queues.set(name, queue);

      async function paced(input: RequestInfo | URL, init?: RequestInit): Promise<Response> {
        const request = input instanceof Request ? input : undefined;
        const url = new URL(request?.url ?? String(input), globalThis.location?.href);
        if (!url.protocol.startsWith('http')) return send(input, init);
        const headers = new Headers(init?.headers ?? request?.headers);
        const body = await promptOf(input, init ?? {}, headers);
        const described = { url: url.href, headers: [...headers], body, once: isStream(init?.body) };
        const turn = queue.join(described, init?.signal ?? request?.signal, onWait);
        try {
          return await exchange(turn, () => send(request?.body ? request.clone() : input, init));
        } finally {
          turn.leave();
        }
      }
      return Object.assign(paced, { status: () => queue.status() });
    },
  };
}
