import type { Core, Input, Output, TaskOptions } from '../core/calls.ts';
import type { Scenario } from '../core/generated/scenario.ts';
import type { Picture, Question, Report } from '../core/generated/tune.ts';
import { CoreError } from '../core/protocol.ts';
import { messageOf } from '../core/runner.ts';
import { joined } from './archive.ts';
import { type Piece, piecesOf } from './plain.ts';

export type LogSource = Blob[] | 'sample';

const nameOf = (file: Blob): string => (file as Partial<File>).name ?? 'the log';

function encodePiece(log: number, { parts, stored, last }: Piece): Uint8Array {
  return joined([new TextEncoder().encode(`${JSON.stringify({ log, stored, last })}\n`), ...parts]);
}

/** For a `catch`: it gives nothing if the log must be read again to answer, and throws any other error. */
export function needsReading(cause: unknown): undefined {
  if (!['tune.read_again', 'tune.no_log'].includes(messageOf(cause).code)) throw cause;
  return undefined;
}

/** Access logs that the core has read. It holds their requests until `close`. */
export class AccessLog {
  private constructor(
    private readonly core: Core,
    private readonly log: number,
  ) {}

  /** A log that is read to `play` policies answers only about those, or others that differ in how they count. */
  static async read(
    core: Core,
    source: LogSource,
    selection: Input<'tune.open'>,
    task: TaskOptions = {},
  ): Promise<AccessLog> {
    const { log } = await core.call('tune.open', { year: new Date().getFullYear(), ...selection });
    const opened = new AccessLog(core, log);
    try {
      await (source === 'sample' ? core.call('tune.sample', { log }) : opened.#addAll(source, task));
      await core.call('tune.finish', { log });
      task.signal?.throwIfAborted();
      return opened;
    } catch (cause) {
      await opened.close();
      throw cause;
    }
  }

  async #addAll(files: Blob[], { signal, onProgress }: TaskOptions): Promise<void> {
    const total = files.reduce((sum, file) => sum + file.size, 0);
    let before = 0;
    for (const file of files) {
      try {
        await this.#add(file, (stored) => {
          signal?.throwIfAborted();
          onProgress?.((before + stored) / (total || 1));
        });
      } catch (cause) {
        if (cause instanceof CoreError || signal?.aborted) throw cause;
        await this.core.call('tune.unreadable', {
          log: this.log,
          name: nameOf(file),
          detail: (cause as Error).message,
        });
      }
      before += file.size;
    }
  }

  /** The next piece is read, unpacked and sent while the core parses this one, so that the core never waits. */
  async #add(file: Blob, onPiece: (stored: number) => void): Promise<void> {
    let parsing: Promise<unknown> | undefined;
    let isFirst = true;
    for await (const piece of piecesOf(file)) {
      onPiece(piece.stored);
      if (isFirst) {
        await parsing;
        await this.core.call('tune.file', { log: this.log, name: nameOf(file), member: piece.member });
      }
      isFirst = piece.last;
      const before = parsing;
      parsing = this.core.call('tune.add', encodePiece(this.log, piece));
      // Its failure is met a turn later, unless an earlier one has ended the reading.
      parsing.catch(() => undefined);
      await before;
    }
    await parsing;
  }

  picture(): Promise<Picture> {
    return this.core.call('tune.picture', { log: this.log });
  }

  search(question: Question): Promise<Report> {
    return this.core.call('tune.search', { log: this.log, question });
  }

  /** A policy is a rate, a preset's name, or the text of a scenario or of a gateway's file. */
  try(policies: string[], question: Question): Promise<Report> {
    return this.core.call('tune.try', { log: this.log, question, policies });
  }

  /** The policy with one caller's own requests or, without a caller, with traffic that shows what it does. */
  scenario(policy: string, caller?: string): Promise<Scenario> {
    return this.core.call('tune.scenario', { log: this.log, policy, caller });
  }

  /** What a search advises, with a limit for each group. */
  advised(question: Question): Promise<Scenario> {
    return this.core.call('tune.advised', { log: this.log, question });
  }

  compare(policies: { before: string; after: string }, top?: number): Promise<Output<'diff.compare'>> {
    return this.core.call('diff.compare', { ...policies, log: this.log, top });
  }

  async close(): Promise<void> {
    await this.core.call('tune.close', { log: this.log });
  }
}
