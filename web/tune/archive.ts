// Splits a tar or a zip into its members as its bytes go by.
import { Unzip, UnzipInflate } from 'fflate';

/** Takes a file's bytes in order. `last` is true once, at the end. */
export type Sink = (bytes: Uint8Array, last: boolean) => void;
type OpenMember = (name: string) => Sink;

export const noBytes = new Uint8Array();
export const ignore: Sink = () => undefined;
const blockBytes = 512;
const cutShort = 'the archive is cut short or damaged';

export function joined(parts: Uint8Array[]): Uint8Array {
  const bytes = new Uint8Array(parts.reduce((sum, part) => sum + part.length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

const textOf = (bytes: Uint8Array): string => new TextDecoder().decode(bytes).split('\0')[0] ?? '';

/** Hands over all of its bytes at the end. */
function whole(take: (bytes: Uint8Array) => void): Sink {
  const parts: Uint8Array[] = [];
  return (bytes, last) => {
    if (parts.push(bytes) > 1000) throw new Error(cutShort);
    if (last) take(joined(parts));
  };
}

/** A size is in octal, or from 8 GB in binary. */
function sizeOf(field: Uint8Array): number {
  if (field[0] === 0x80) return field.subarray(1).reduce((size, byte) => size * 256 + byte, 0);
  const size = Number.parseInt(textOf(field), 8);
  if (!(size >= 0)) throw new Error(cutShort);
  return size;
}

/** A tar is a header block for each member, then its bytes padded to whole blocks. */
export function untar(open: OpenMember): Sink {
  const parts: { left: number; sink: Sink }[] = [];
  let longName: string | undefined;
  let isAtHeader = true;

  const memberOf = (header: Uint8Array): Sink => {
    const type = textOf(header.subarray(156, 157));
    if (type === 'L' || type === 'x')
      return whole((bytes) => {
        if (textOf(bytes).includes(' GNU.sparse.')) throw new Error('a sparse tar must be unpacked first');
        longName = type === 'L' ? textOf(bytes) : /^\d+ path=(.*)$/m.exec(textOf(bytes))?.[1];
      });
    if (type === 'S') throw new Error('a sparse tar must be unpacked first');
    const folder = textOf(header.subarray(257, 263)) === 'ustar' ? textOf(header.subarray(345, 500)) : '';
    const name = longName ?? (folder && `${folder}/`) + textOf(header.subarray(0, 100));
    longName = undefined;
    return type === '0' || type === '' ? open(name) : ignore;
  };
  const expectHeader = (): void => void parts.push({ left: blockBytes, sink: whole(readHeader) });
  const readHeader = (header: Uint8Array): void => {
    if (header.every((byte) => byte === 0)) return;
    const size = sizeOf(header.subarray(124, 136));
    const padding = (blockBytes - (size % blockBytes)) % blockBytes;
    parts.push({ left: size, sink: memberOf(header) }, { left: padding, sink: ignore });
    expectHeader();
  };

  expectHeader();
  return (bytes, last) => {
    let rest = bytes;
    for (let part = parts[0]; part && (rest.length > 0 || part.left === 0); part = parts[0]) {
      const taken = rest.subarray(0, part.left);
      rest = rest.subarray(taken.length);
      part.left -= taken.length;
      if (part.left === 0) parts.shift();
      part.sink(taken, part.left === 0);
      isAtHeader = part.left === 0 && parts.length <= 1;
    }
    if (last && !isAtHeader) throw new Error(cutShort);
  };
}

export function unzip(open: OpenMember): Sink {
  const archive = new Unzip((member) => {
    const sink = member.name.endsWith('/') ? ignore : open(member.name);
    member.ondata = (error, bytes, last) => {
      if (error) throw error;
      sink(bytes, last);
    };
    if (member.compression !== 0 && member.compression !== 8) throw new Error('zip: unsupported compression algorithm');
    member.start();
  });
  archive.register(UnzipInflate);
  let before: Uint8Array = noBytes;
  let hasEnd = false;
  return (bytes, last) => {
    if (bytes.length > 0 || last) archive.push(bytes, last);
    // The record that ends a zip shows that no member is missing.
    const recent = joined([before, bytes]);
    for (let at = recent.indexOf(0x50); at >= 0; at = recent.indexOf(0x50, at + 1))
      if (recent[at + 1] === 0x4b && (recent[at + 2] ?? 9) <= 5) hasEnd = recent[at + 2] === 5 && recent[at + 3] === 6;
    before = recent.subarray(-3);
    if (last && !hasEnd) throw new Error(cutShort);
  };
}
