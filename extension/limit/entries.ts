// The log's entries for requests that met the limit.
import type { Reply } from '../../web/core/generated/mock.ts';
import type { Entry } from '../ledger.ts';
import type { Question } from './protocol.ts';

/** A request that was aborted before it left never gets an entry. */
const MAX_AWAITED = 2000;
/** The page's clock and the network's may round differently. */
const CLOCK_SLACK_MS = 20;
/** "at name (url:line:column)" in Chromium, "name@url:line:column" in Firefox. The gate's own frames have no such URL. */
const FRAME = /^\s*(?:at (?:async )?(?:(\S+)[^(\n]* \()?|(?:async\*)?([^@\s]*)@)(https?:\S+):(\d+):\d+\)?$/gm;

function harHeaders(headers: Reply['headers'] | null): { name: string; value: string }[] {
  return (headers ?? []).map(([name, value]) => ({ name, value }));
}

function initiator(stack: string): object {
  const callFrames = [...stack.matchAll(FRAME)].map(([, chromiumName, firefoxName, url, line]) => ({
    functionName: chromiumName ?? firefoxName,
    url,
    lineNumber: Number(line) - 1,
  }));
  return { stack: { callFrames } };
}

/** The entry of a request that never reached the network. A refusal on demand has no run: its wait outlasts it. */
export function madeUpEntry(question: Question, reply: Reply, run?: number): Entry {
  const { method, url, headers, body, atMs, stack } = question;
  const time = Math.max(Date.now() - atMs, 0);
  const entry = {
    _simulated: run ?? true,
    _resourceType: 'fetch',
    _initiator: initiator(stack),
    startedDateTime: new Date(atMs).toISOString(),
    time,
    timings: { wait: time },
    request: { method, url, headers: harHeaders(headers), postData: { text: body } },
    response: { status: reply.status, headers: harHeaders(reply.headers), content: {} },
    getContent: (give: (text: string, encoding: string) => void): void => give(reply.body, ''),
  };
  return entry as unknown as Entry;
}

interface Admission {
  /** The request's method and URL. */
  line: string;
  atMs: number;
  leavesAtMs: number;
  run: number;
  headers: Reply['headers'];
}

/** DevTools reports an admitted request as the server answered it. This makes it what the page saw. */
export class Admissions {
  readonly #awaited: Admission[] = [];

  expect({ method, url, atMs }: Question, { headers, delay_ms }: Reply, run: number): void {
    this.#awaited.push({ line: `${method} ${url}`, atMs, leavesAtMs: Date.now() + delay_ms, run, headers });
    if (this.#awaited.length > MAX_AWAITED) this.#awaited.shift();
  }

  amend(entry: Entry): Entry {
    const { request, response, timings } = entry;
    const leftAtMs = Date.parse(entry.startedDateTime);
    const admission = this.#claim(`${request.method} ${request.url.split('#')[0]}`, leftAtMs);
    if (!admission || response.status === 0 || response.status >= 400) return entry;
    const added = new Headers(admission.headers ?? []);
    const names = new Set(added.keys());
    const headers = [
      ...response.headers.filter(({ name }) => !names.has(name.toLowerCase())),
      ...harHeaders(admission.headers),
    ];
    // To the page, the time at the gate was time that the server took.
    const time = entry.time + Math.max(leftAtMs - admission.atMs, 0);
    const receive = Math.max(timings.receive, 0);
    const amended = {
      ...entry,
      _simulated: admission.run,
      startedDateTime: new Date(admission.atMs).toISOString(),
      time,
      timings: { wait: time - receive, receive },
      response: { ...response, headers },
      getContent: (give: (text: string, encoding: string) => void): void => entry.getContent(give),
    };
    return amended as unknown as Entry;
  }

  /** Entries have no id, so of identical requests this takes the one that was due to leave nearest to the time. */
  #claim(line: string, leftAtMs: number): Admission | undefined {
    const distance = ({ leavesAtMs }: Admission): number => Math.abs(leftAtMs - leavesAtMs);
    const candidates = this.#awaited.filter((one) => one.line === line && one.atMs <= leftAtMs + CLOCK_SLACK_MS);
    const [nearest] = candidates.sort((a, b) => distance(a) - distance(b));
    if (nearest) this.#awaited.splice(this.#awaited.indexOf(nearest), 1);
    return nearest;
  }
}
