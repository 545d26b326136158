// Opens the gzip or zip around a file of traffic. internal/traffic/source does the same for the command.
import type { Core } from '../core/calls.ts';
import type { Opened } from '../core/generated/wasmapi.ts';

export interface Contents {
  /** Each call starts from the beginning. */
  stream(): ReadableStream<Uint8Array<ArrayBuffer>>;
  /** Set for a zip: one without a HAR file is searched for access logs. */
  holdsLogs?: boolean;
  /** The bodies that a zip holds beside its HAR file, by name. */
  attached?: [string, Uint8Array][];
}

/** Thrown for a file that cannot be read. The core has the words for why. */
export class Unreadable extends Error {
  constructor(readonly reason: 'too_large' | 'bad_archive' | 'no_log') {
    super('unreadable file');
  }
}

/** It counts what comes out, as an archive's own figures cannot be trusted. */
function gunzip(file: Blob, maxBytes: number): ReadableStream<Uint8Array<ArrayBuffer>> {
  const reader = file.stream().pipeThrough(new DecompressionStream('gzip')).getReader();
  let size = 0;
  return new ReadableStream({
    async pull(controller): Promise<void> {
      const next = await reader.read().catch(() => Promise.reject(new Unreadable('bad_archive')));
      if (next.done) return controller.close();
      size += next.value.length;
      if (size > maxBytes) throw new Unreadable('too_large');
      controller.enqueue(next.value);
    },
    cancel: () => reader.cancel(),
  });
}

type Member = { name: string; originalSize: number };

async function unzip(core: Core, file: Blob, limits: Opened): Promise<Contents> {
  const { unzipSync } = await import('fflate');
  const archive = new Uint8Array(await file.arrayBuffer());
  const extract = (filter: (member: Member) => boolean): Map<string, Uint8Array> => {
    try {
      return new Map(Object.entries(unzipSync(archive, { filter })));
    } catch {
      throw new Unreadable('bad_archive');
    }
  };
  const sizes = new Map<string, number>();
  extract(({ name, originalSize }) => {
    sizes.set(name, originalSize);
    return false;
  });
  if (![...sizes.keys()].some((name) => /\.har$/i.test(name))) return { stream: () => file.stream(), holdsLogs: true };
  const harName = await core.call('traffic.har_in_archive', { names: [...sizes.keys()] });
  const size = sizes.get(harName) ?? 0;
  if (size > limits.max_file_bytes) throw new Unreadable('too_large');

  let room = 2 * limits.max_file_bytes;
  const members = extract(({ name, originalSize }) => {
    const isWanted = name === harName || (originalSize <= limits.max_attachment_bytes && originalSize <= room - size);
    if (isWanted) room -= originalSize;
    return isWanted;
  });
  const har = new Blob([members.get(harName) as Uint8Array<ArrayBuffer>]);
  members.delete(harName);
  const folder = harName.slice(0, harName.lastIndexOf('/') + 1);
  const attached = [...members]
    .filter(([name]) => name.startsWith(folder))
    .map(([name, body]): [string, Uint8Array] => [name.slice(folder.length), body]);
  return { stream: () => har.stream(), holdsLogs: false, attached };
}

export async function unpack(core: Core, file: Blob, limits: Opened): Promise<Contents> {
  if (file.size > limits.max_file_bytes) throw new Unreadable('too_large');
  const magic = String.fromCharCode(...new Uint8Array(await file.slice(0, 2).arrayBuffer()));
  if (magic === 'PK') return unzip(core, file, limits);
  if (magic === '\x1f\x8b') return { stream: () => gunzip(file, limits.max_file_bytes) };
  return { stream: () => file.stream() };
}

export async function* chunksOf(contents: Contents): AsyncGenerator<Uint8Array> {
  const reader = contents.stream().getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    // A stream that has failed has thrown already.
    reader.cancel().catch(() => undefined);
  }
}

type LogText = { member?: string; text: Uint8Array; last: boolean };

/** Reads the access logs in a file, and puts `prefix` before each piece. */
export async function* logTexts(file: Blob, limits: Opened, prefix: Uint8Array): AsyncGenerator<LogText> {
  const [{ piecesOf }, { joined }] = await Promise.all([import('../tune/plain.ts'), import('../tune/archive.ts')]);
  let size = 0;
  try {
    for await (const { member, parts, last } of piecesOf(file)) {
      const text = joined([prefix, ...parts]);
      size += text.length - prefix.length;
      if (size > limits.max_file_bytes) break;
      yield { member, text, last };
    }
  } catch {
    throw new Unreadable('bad_archive');
  }
  if (size > limits.max_file_bytes) throw new Unreadable('too_large');
}

export async function headOf(contents: Contents, length: number): Promise<Uint8Array> {
  const head = new Uint8Array(length);
  let filled = 0;
  for await (const chunk of chunksOf(contents)) {
    const part = chunk.subarray(0, length - filled);
    head.set(part, filled);
    filled += part.length;
    if (filled === length) break;
  }
  return head.subarray(0, filled);
}
