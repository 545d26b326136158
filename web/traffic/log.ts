import type { CallName, Core, Input, Output } from '../core/calls.ts';
import type { Detail, Filter, Report, Row } from '../core/generated/inspect.ts';
import type { Replay } from '../core/generated/replay.ts';
import type { Counts } from '../core/generated/traffic.ts';
import type { Opened } from '../core/generated/wasmapi.ts';
import { handOver } from '../core/protocol.ts';
import { type Contents, chunksOf, headOf, logTexts, Unreadable, unpack } from './unpack.ts';

type LogCall = { [Name in CallName]: Input<Name> extends { log: number } ? Name : never }[CallName];

export type Asked = Omit<Input<'traffic.report'>, 'log'>;

/** How many pieces of a file may wait for the core, so that it never waits for the disk. */
const MAX_UNANSWERED = 4;
/** How much of a file's start tells its format. */
const HEAD_BYTES = 1 << 16;

/** A log of requests that the core keeps and analyses. Calls reject with the core's message. */
export class TrafficLog {
  readonly #core: Core;
  readonly limits: Opened;
  /** Whether its file was a server's access log. */
  isAccessLog = false;
  counts: Counts = { entries: 0, skipped: 0, local: 0, dropped: 0, kept: 0, refused: 0, cached: 0, with_limits: 0 };

  private constructor(core: Core, limits: Opened) {
    this.#core = core;
    this.limits = limits;
  }

  /** An empty log for a live capture. To clear one, close it and open another. */
  static async live(core: Core): Promise<TrafficLog> {
    return new TrafficLog(core, await core.call('traffic.open', { live: true }));
  }

  /** A new log of a HAR file, an access log or telemetry, packed or not. If it is refused, other logs are left as they were. */
  static async fromFile(core: Core, file: BlobPart, policy?: string, host?: string): Promise<TrafficLog> {
    const log = new TrafficLog(core, await core.call('traffic.open', { live: false, year: new Date().getFullYear() }));
    try {
      if (policy !== undefined) await log.usePolicy(policy, host);
      await log.#read(new Blob([file]));
      return log;
    } catch (error) {
      await log.close();
      throw error;
    }
  }

  /**
   * Adds HAR entries in any order, each once. For a DevTools entry, first put what `getContent`
   * gives into `response.content.text` (and `encoding`) where `wantsBody` says so.
   */
  async add(entries: readonly unknown[]): Promise<Counts> {
    this.counts = await this.#core.call('traffic.add', this.#addressed(JSON.stringify({ log: { entries } })));
    return this.counts;
  }

  /** Compares the requests with a policy, or with none. */
  async usePolicy(text?: string, host?: string): Promise<void> {
    await this.#call('traffic.use_policy', { text, host });
  }

  /** Starts the log and its counts again from a moment, as a reload does. Ids are not used twice. */
  async forget(beforeMs: number): Promise<Counts> {
    this.counts = await this.#call('traffic.forget', { before_ms: beforeMs });
    return this.counts;
  }

  /** Whether the body of a response with this HAR `status` and `content` could matter. An answer to a body may state tokens. */
  wantsBody(status: number, content: { size?: number; mimeType?: string }, answersBody: boolean): boolean {
    const isData = /json|xml|grpc|text\/plain|event-stream/.test(content.mimeType ?? '');
    const longest = answersBody ? this.limits.max_attachment_bytes : this.limits.max_body_length;
    return status >= 400 || (isData && (content.size ?? 0) <= longest);
  }

  list(filter: Filter = {}): Promise<number[]> {
    return this.#call('traffic.list', filter);
  }

  rows(ids: readonly number[]): Promise<Row[]> {
    return this.#call('traffic.rows', { ids: [...ids] });
  }

  detail(id: number): Promise<Detail> {
    return this.#call('traffic.detail', { id });
  }

  /** The report without limiters and findings, which take the longest. */
  outline(): Promise<Report> {
    return this.#call('traffic.outline', {});
  }

  /** Of many budgets, only the worst and those that have been asked for are searched for their limiter. */
  report(asked: Asked = {}): Promise<Report> {
    return this.#call('traffic.report', asked);
  }

  /** The report as Markdown to paste into a bug, with no credentials, queries or ids in it. */
  bugReport(): Promise<string> {
    return this.#call('traffic.markdown', {});
  }

  replay(budget: number): Promise<Replay> {
    return this.#call('traffic.replay', { budget });
  }

  /** Frees the log's memory in the core. */
  async close(): Promise<void> {
    await this.#call('traffic.close', {});
  }

  #call<Name extends LogCall>(name: Name, input: Omit<Input<Name>, 'log'>): Promise<Output<Name>> {
    return this.#core.call(name, { ...input, log: this.limits.log } as Input<Name>);
  }

  /** The input of a call that takes bytes: the log's number, a NUL, and the rest. */
  #addressed(text: string, bytes: Uint8Array = new Uint8Array()): Uint8Array {
    const start = new TextEncoder().encode(`${this.limits.log}\0${text}`);
    const input = new Uint8Array(start.length + bytes.length);
    input.set(start);
    input.set(bytes, start.length);
    return input;
  }

  async #addHar(contents: Contents): Promise<void> {
    for (const [name, body] of contents.attached ?? []) {
      await this.#core.call('traffic.attach', this.#addressed(`${name}\0`, body));
    }
    const unanswered: Promise<Counts>[] = [];
    for await (const chunk of chunksOf(contents)) {
      if (chunk.length === 0) continue;
      const answer = this.#core.call('traffic.add_har', handOver(this.#addressed('', chunk)));
      // Its failure is thrown when its turn comes, unless an earlier one is.
      answer.catch(() => undefined);
      if (unanswered.push(answer) > MAX_UNANSWERED) await unanswered.shift();
    }
    await Promise.all(unanswered);
    // An empty piece ends the file.
    this.counts = await this.#core.call('traffic.add_har', this.#addressed(''));
  }

  async #addLines(file: Blob): Promise<void> {
    const address = this.#addressed('');
    let [isFirst, found] = [true, false];
    for await (const { member, text, last } of logTexts(file, this.limits, address)) {
      if (isFirst) await this.#call('traffic.begin_lines', { member });
      isFirst = last;
      // An empty piece ends the text.
      if (text.length > address.length) await this.#core.call('traffic.add_lines', text);
      if (!last) continue;
      const { recognised, is_telemetry, ...counts } = await this.#core.call('traffic.add_lines', address.slice());
      this.counts = counts;
      found ||= recognised;
      this.isAccessLog ||= recognised && !is_telemetry;
    }
    if (!found) throw new Unreadable('no_log');
  }

  async #read(file: Blob): Promise<void> {
    try {
      const contents = await unpack(this.#core, file, this.limits);
      const start = await headOf(contents, HEAD_BYTES);
      const holdsLines = contents.holdsLogs ?? (await this.#core.call('traffic.holds_lines', start));
      if (holdsLines) await this.#addLines(file);
      else await this.#addHar(contents);
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error;
      await this.#core.call('traffic.refuse', { reason: error.reason });
    }
  }
}
