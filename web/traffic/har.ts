/**
 * Picks out of HAR entries the few fields that the core reads, as one flat run of text. The core
 * takes eight times as long as the browser to parse JSON, so the browser parses and this passes on.
 * internal/har/wire.go reads the encoding and lists its fields.
 */
import type { Opened } from './types.ts';

const SEPARATOR = '\0';
const MAX_STACK_DEPTH = 8;
const MAX_FRAMES = 12;

type Fields = Record<string, unknown>;
type Wanted = Pick<Opened, 'max_body_length' | 'body_markers'>;

const NOTHING: Fields = {};
const utf8 = new TextEncoder();

function fields(value: unknown): Fields {
  return typeof value === 'object' && value !== null ? (value as Fields) : NOTHING;
}

function list(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

/** Exporters disagree on types, so a number or a boolean stands for its text. */
function text(value: unknown): string {
  if (typeof value === 'string') return value.includes(SEPARATOR) ? value.replaceAll(SEPARATOR, '\ufffd') : value;
  return typeof value === 'number' || typeof value === 'boolean' ? `${value}` : '';
}

function pushHeaders(out: string[], headers: unknown, ignored: ReadonlySet<unknown>): void {
  for (const header of list(headers)) {
    const { name, value } = fields(header);
    if (typeof name === 'string' && name !== '' && !ignored.has(name)) out.push(text(name), text(value));
  }
  out.push('');
}

function pushInitiator(out: string[], initiator: unknown): void {
  let { stack } = fields(initiator);
  let frames = 0;
  for (let depth = 0; stack && depth < MAX_STACK_DEPTH && frames < MAX_FRAMES; depth++) {
    for (const frame of list(fields(stack).callFrames)) {
      const { url, functionName, lineNumber } = fields(frame);
      if (text(url) === '') continue;
      out.push(text(url), text(functionName), text(lineNumber));
      if (++frames === MAX_FRAMES) break;
    }
    stack = fields(stack).parent;
  }
  out.push('');
}

function wantedBody(status: unknown, content: Fields, wanted: Wanted): string {
  const body = content.text;
  if (typeof body !== 'string') return '';
  if (Number(status) >= 400) return text(body.slice(0, wanted.max_body_length));
  const marked = body.length <= wanted.max_body_length && wanted.body_markers.some((word) => body.includes(word));
  return marked ? text(body) : '';
}

/** Encodes entries of any quality: the core decides which are too broken to read. */
export function encodeEntries(
  log: number,
  entries: readonly unknown[],
  wanted: Wanted,
  ignored: ReadonlySet<string>,
): Uint8Array {
  const out = [`${log}`];
  for (const item of entries) {
    const entry = fields(item);
    const request = fields(entry.request);
    const response = fields(entry.response);
    const content = fields(response.content);
    const timings = fields(entry.timings);
    out.push(
      text(entry.startedDateTime),
      text(entry.time),
      text(timings.blocked),
      text(timings.dns),
      text(timings.connect),
      text(timings.send),
      text(timings.wait),
      text(timings.receive),
      text(request.method),
      text(request.url),
      text(fields(request.postData).text),
      text(response.status),
      text(response._error) || text(response._failureText),
      text(response.headersSize),
      text(response._transferSize),
      text(content.encoding),
      wantedBody(response.status, content, wanted),
      text(entry._fromCache),
      text(entry._fetchType),
      text(entry._resourceType),
      text(entry.serverIPAddress),
    );
    pushHeaders(out, request.headers, ignored);
    pushHeaders(out, response.headers, ignored);
    pushInitiator(out, entry._initiator);
  }
  out.push('');
  return utf8.encode(out.join(SEPARATOR));
}

/** The entries of a parsed HAR file, or undefined if it is some other JSON. */
export function entriesOf(file: unknown): unknown[] | undefined {
  const { entries } = fields(fields(file).log);
  return Array.isArray(entries) ? entries : undefined;
}
