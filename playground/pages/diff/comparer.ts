import type { ReactiveControllerHost } from 'lit';
import type { Output } from '../../../web/core/calls.ts';
import { core } from '../../../web/core/client.ts';
import type { Selection } from '../../../web/core/generated/tune.ts';
import type { Message } from '../../../web/core/messages.ts';
import { CoreError } from '../../../web/core/protocol.ts';
import { openPolicy } from '../../../web/gateway/choose.ts';
import type { Scenario } from '../../../web/scenario.ts';
import { AccessLog, needsReading } from '../../../web/tune/log.ts';
import { namesOf } from '../../../web/tune/parts.ts';

export type SideName = 'before' | 'after';

/** One of the two policies. */
export interface Side {
  name: string;
  scenario: Scenario;
  warnings: Message[];
}

/** How both sides' files are read. */
export interface Opening {
  site?: string;
  server?: string;
  set?: Record<string, string>;
}

const listedCallers = 200;

/** The page's state, and all of its dealings with the core. */
export class Comparer {
  sides: Partial<Record<SideName, Side>> = {};
  /** The new policy as it has been edited in the table. */
  edited?: Scenario;
  opening: Opening = {};
  logs: Blob[] = [];
  selection: Selection = {};
  /** The last comparison that worked. */
  result?: Output<'diff.compare'>;
  /** An error stands beside the control that caused it. */
  errors: Partial<Record<SideName | 'logs' | 'result', string>> = {};
  /** Set while logs are read. */
  reading?: { share?: number; abort: AbortController };
  busy = false;

  /** These are kept even if they were refused, since a site or a template's values may mend that. */
  #files: Partial<Record<SideName, File[]>> = {};
  #log?: AccessLog;
  /** The files and the selection with which the open log was read. */
  #readAs: unknown[] = [];
  #isStale = false;

  constructor(private readonly host: ReactiveControllerHost) {}

  /** Without a second policy, the first is compared with its own copy, which is there to be edited. */
  get after(): Scenario | undefined {
    return this.edited ?? (this.sides.after ?? this.sides.before)?.scenario;
  }

  async open(side: SideName, files: File[]): Promise<void> {
    const before = this.#files[side];
    this.#files[side] = files;
    try {
      const { server, ...options } = this.opening;
      const { scenario, warnings = [] } = await openPolicy(files, (policy) =>
        core.call('diff.open', { policy: { ...policy, ...options }, server }),
      );
      if (this.#files[side] !== files) return;
      this.sides[side] = { name: namesOf(files), scenario, warnings };
      this.errors[side] = undefined;
      if (files !== before && (side === 'after' || !this.sides.after)) this.edited = undefined;
    } catch (cause) {
      const needsServer = cause instanceof CoreError && cause.detail.code === 'diff.several_servers';
      this.errors[side] =
        `${namesOf(files)}: ${(cause as Error).message}${needsServer ? ' Use the Server field below.' : ''}`;
    }
    void this.#catchUp();
  }

  async reopen(opening: Opening): Promise<void> {
    this.opening = opening;
    for (const [side, files] of Object.entries(this.#files)) if (files) await this.open(side as SideName, files);
  }

  swap(): void {
    const { before, after } = this.sides;
    if (!before || !after) return;
    const edited = this.edited && { ...after, name: `${after.name}, edited`, scenario: this.edited };
    this.sides = { before: edited ?? after, after: before };
    this.#files = { before: edited ? undefined : this.#files.after, after: this.#files.before };
    this.edit(undefined);
  }

  edit(scenario: Scenario | undefined): void {
    this.edited = scenario;
    void this.#catchUp();
  }

  read(logs: Blob[], selection: Selection = this.selection): void {
    this.reading?.abort.abort();
    Object.assign(this, { logs, selection });
    void this.#catchUp();
  }

  async openSample(): Promise<void> {
    const sample = await core.call('diff.sample', {});
    this.opening = {};
    this.read([new File([sample.log], 'A made-up day')], {});
    await Promise.all([
      this.open('before', [new File([sample.before], 'A sample with three plans')]),
      this.open('after', [new File([sample.after], 'The same, with lower limits')]),
    ]);
  }

  close(): void {
    this.reading?.abort.abort();
    void this.#log?.close();
    this.#log = undefined;
  }

  /** Changes made while the core works are answered together when it is free. */
  async #catchUp(): Promise<void> {
    this.#isStale = true;
    this.host.requestUpdate();
    if (this.busy) return;
    this.busy = true;
    while (this.#isStale && this.sides.before) {
      this.#isStale = false;
      const policies = { before: JSON.stringify(this.sides.before.scenario), after: JSON.stringify(this.after) };
      try {
        this.result = (await this.#withLogs(policies)) ?? (await core.call('diff.compare', policies));
        this.errors.result = undefined;
      } catch (cause) {
        this.errors.result = (cause as Error).message;
      }
      this.host.requestUpdate();
    }
    this.busy = false;
    this.host.requestUpdate();
  }

  /** The logs are read again only if an edit changes which limits a request meets, and not merely how they count. */
  async #withLogs(policies: Record<SideName, string>): Promise<Output<'diff.compare'> | undefined> {
    const { logs, selection } = this;
    this.errors.logs = undefined;
    if (this.#readAs[0] !== logs || this.#readAs[1] !== selection) this.close();
    if (logs.length === 0) return undefined;
    const known = await this.#log?.compare(policies, listedCallers).catch(needsReading);
    if (known) return known;
    this.close();
    const reading: NonNullable<Comparer['reading']> = { abort: new AbortController() };
    const onProgress = (share: number): void => {
      reading.share = share < 1 ? share : undefined;
      this.host.requestUpdate();
    };
    this.reading = reading;
    try {
      const play = [policies.before, policies.after];
      const log = await AccessLog.read(
        core,
        logs,
        { ...selection, play },
        { signal: reading.abort.signal, onProgress },
      );
      [this.#log, this.#readAs] = [log, [logs, selection]];
      return await log.compare(policies, listedCallers);
    } catch (cause) {
      if (!reading.abort.signal.aborted) this.errors.logs = (cause as Error).message;
      return undefined;
    } finally {
      this.reading = undefined;
    }
  }
}
