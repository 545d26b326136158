// Turns a file of logs into UTF-8 text. internal/traffic/source/unpack.go does the same for the command.
import { Gunzip } from 'fflate';
import { Decompress } from 'fzstd';
import { ignore, joined, noBytes, type Sink, untar, unzip } from './archive.ts';

/** Some of the text of a file or of an archive's member, and how many of the file's stored bytes have been read. */
export interface Piece {
  member?: string;
  parts: Uint8Array[];
  stored: number;
  /** Whether it ends its text. In an archive, the next piece starts another. */
  last: boolean;
}

const pieceBytes = 1 << 20;
/** A decompressor is given little at a time, so that a bomb is refused before it fills the memory. */
const packedBytes = 1 << 12;
/** The most that those bytes may grow to, through two layers of compression. */
const maxHeldBytes = 1 << 28;
const headBytes = 512;

const has = (head: Uint8Array, magic: string, at = 0): boolean =>
  String.fromCharCode(...head.subarray(at, at + magic.length)) === magic;
const isGzip = (head: Uint8Array): boolean => has(head, '\x1f\x8b');
const isZstd = (head: Uint8Array): boolean => has(head, '\x28\xb5\x2f\xfd');
const isZip = (head: Uint8Array): boolean => has(head, 'PK\x03\x04') || has(head, 'PK\x05\x06');
const isTar = (head: Uint8Array): boolean => has(head, 'ustar\0', 257) || has(head, 'ustar  \0', 257);

/** Waits for the head of a file, and lets that decide where the bytes go. */
function byHead(choose: (head: Uint8Array) => Sink): Sink {
  let head: Uint8Array = noBytes;
  let sink: Sink | undefined;
  return (bytes, last) => {
    if (sink) return sink(bytes, last);
    head = head.length > 0 ? joined([head, bytes]) : bytes;
    if (head.length < headBytes && !last) return;
    sink = choose(head);
    sink(head, last);
  };
}

/** The browser's own DecompressionStream stops at the second of two joined gzip files, and lacks zstd. */
function decompressed(sink: Sink): Sink {
  return byHead((head) => {
    if (!isGzip(head) && !isZstd(head)) return sink;
    const unpacker = isGzip(head)
      ? new Gunzip((bytes) => sink(bytes, false))
      : new Decompress((bytes) => sink(bytes.slice(), false));
    // The end is announced with the final bytes, so the latest are held back.
    let held: Uint8Array = noBytes;
    return (bytes, last) => {
      for (let at = 0; at < bytes.length; at += packedBytes) {
        if (held.length > 0) unpacker.push(held, false);
        held = bytes.subarray(at, at + packedBytes);
      }
      if (!last) return;
      unpacker.push(held, true);
      sink(noBytes, true);
    };
  });
}

/** Passes UTF-8 through, and converts what has UTF-16's byte order mark. */
function asUtf8(sink: Sink): Sink {
  return byHead((head) => {
    if (!has(head, '\xff\xfe') && !has(head, '\xfe\xff')) return sink;
    const decoder = new TextDecoder(head[0] === 0xff ? 'utf-16le' : 'utf-16be');
    return (bytes, last) => sink(new TextEncoder().encode(decoder.decode(bytes, { stream: !last })), last);
  });
}

/** Unpacks gzip or zstd, then tar or zip, then gzip or zstd again around each member. */
function unpacked(open: (member?: string) => Sink): Sink {
  // macOS packs a file of attributes beside each of the real ones.
  const member = (name: string): Sink =>
    /(^|\/)(\._[^/]*|\.DS_Store)$/.test(name) ? ignore : decompressed(asUtf8(open(name)));
  return decompressed(
    byHead((head) => {
      if (isTar(head)) return untar(member);
      return isZip(head) ? unzip(member) : asUtf8(open());
    }),
  );
}

/** Reads a file, packed or not, in pieces of about a megabyte. */
export async function* piecesOf(file: Blob): AsyncGenerator<Piece> {
  const read = async (from: number, length: number): Promise<Uint8Array> =>
    new Uint8Array(await file.slice(from, from + length).arrayBuffer());
  const ready: Piece[] = [];
  let [stored, grown] = [0, 0];
  const sink = unpacked((member) => {
    let parts: Uint8Array[] = [];
    let held = 0;
    return (bytes, last) => {
      parts.push(bytes);
      held += bytes.length;
      grown += bytes.length;
      if (grown > maxHeldBytes) throw new Error('it expands as no access log does');
      if (held < pieceBytes && !last) return;
      ready.push({ member, parts, stored, last });
      [parts, held] = [[], 0];
    };
  });
  const head = await read(0, headBytes);
  const step = [isGzip, isZstd, isZip, isTar].some((is) => is(head)) ? packedBytes : pieceBytes;
  while (stored < file.size) {
    const block = await read(stored, pieceBytes);
    for (let at = 0; at < block.length; at += step) {
      const bytes = block.subarray(at, at + step);
      stored += bytes.length;
      grown = 0;
      sink(bytes, false);
      yield* ready.splice(0);
    }
  }
  sink(noBytes, true);
  yield* ready;
}
