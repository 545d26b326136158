/**
 * Picks out of HAR entries the few fields that the core reads, as one flat run of text. The core
 * takes eight times as long as the browser to parse JSON, so the browser parses and this passes on.
 * internal/traffic/source/har/wire.go reads the encoding and lists its fields.
 */
import type { Opened } from '../core/generated/wasmapi.ts';
import type { Attachments } from './unpack.ts';

const SEPARATOR = '\0';
const MAX_STACK_DEPTH = 8;
const MAX_FRAMES = 12;

type Fields = Record<string, unknown>;

/** What the core has asked for. */
export interface Wanted {
  limits: Opened;
  bodyMarker: RegExp;
  ignoredHeaders: ReadonlySet<string>;
}

const NOTHING: Fields = {};
const textEncoder = new TextEncoder();
const textDecoder = new TextDecoder();

export function fields(value: unknown): Fields {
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

/** Writes cookies, or a form's fields, as they were sent. */
function joined(pairs: unknown, separator: string): string {
  return list(pairs)
    .map((pair) => `${text(fields(pair).name)}=${text(fields(pair).value)}`)
    .join(separator);
}

/** Adds the cookies' header where an exporter lists them and leaves it out. */
function pushHeaders(out: string[], message: Fields, cookieHeader: string, ignored: ReadonlySet<unknown>): void {
  let lacksCookies = list(message.cookies).length > 0;
  for (const header of list(message.headers)) {
    const { name, value } = fields(header);
    if (typeof name !== 'string' || name === '' || ignored.has(name)) continue;
    out.push(text(name), text(value));
    lacksCookies &&= name.toLowerCase() !== cookieHeader;
  }
  if (lacksCookies) out.push(cookieHeader, joined(message.cookies, '; '));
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

/** Exporters use base64 for any type that they do not know to be text. What does not decode says nothing. */
function fromBase64(encoded: string): string {
  try {
    return textDecoder.decode(Uint8Array.from(atob(encoded), (character) => character.charCodeAt(0)));
  } catch {
    return '';
  }
}

/** A long download is not worth decoding, unless it is an error or may state the tokens of what was sent. */
function responseBody(content: Fields, matters: boolean, limits: Opened, attached?: Attachments): string {
  if (attached && content._file) return attached(text(content._file));
  const body = content.text;
  if (typeof body !== 'string') return '';
  if (content.encoding !== 'base64') return body;
  return matters || body.length <= Math.ceil(limits.max_body_length / 3) * 4 ? fromBase64(body) : '';
}

/** An attachment's name is a hash of it, and so tells bodies apart even if it is lost. */
function requestBody(postData: Fields, attached?: Attachments): string {
  const name = text(postData._file);
  if (name) return text(attached?.(name)) || name;
  const body = text(postData.text);
  // A multipart text keeps names and values apart, so the fields go before it.
  const needsFields = list(postData.params).length > 0 && (body === '' || body.startsWith('--'));
  return needsFields ? `${joined(postData.params, '&')}&${body}` : body;
}

function wantedPart(body: string, isError: boolean, { limits, bodyMarker }: Wanted): string {
  if (isError) return text(body.slice(0, limits.max_body_length));
  if (body.length <= limits.short_body_length) return text(body);
  return body.length <= limits.max_body_length && bodyMarker.test(body) ? text(body) : '';
}

function usageIn(body: string, { usage_marker, usage_length }: Opened): string {
  const first = body.indexOf(usage_marker);
  if (first < 0) return '';
  const last = body.lastIndexOf(usage_marker);
  return text(body.slice(first, Math.min(first + usage_length, last)) + body.slice(last, last + usage_length));
}

function credentialPart(body: string, marker: RegExp, { credential_lead, max_body_length }: Opened): string {
  const first = body.search(marker);
  return first < 0 ? '' : text(body.slice(Math.max(0, first - credential_lead), first + max_body_length));
}

/** Encodes entries of any quality: the core decides which are too broken to read. */
export function encodeEntries(entries: readonly unknown[], wanted: Wanted, attached?: Attachments): Uint8Array {
  const { limits } = wanted;
  const out = [`${limits.log}`];
  const credentialMarker = new RegExp(limits.credential_markers.join('|'));
  for (const item of entries) {
    const entry = fields(item);
    const request = fields(entry.request);
    const response = fields(entry.response);
    const timings = fields(entry.timings);
    const sent = requestBody(fields(request.postData), attached);
    const isError = Number(response.status) >= 400;
    const isAsset = limits.asset_types.includes(text(entry._resourceType));
    const body =
      isAsset && !isError ? '' : responseBody(fields(response.content), isError || sent !== '', limits, attached);
    const kept = wantedPart(body, isError, wanted);
    const mayIssue = kept === '' && (sent !== '' || body.length <= limits.max_body_length);
    out.push(
      text(entry.startedDateTime),
      text(entry.time),
      text(timings.blocked),
      text(timings.dns),
      text(timings.connect),
      text(timings.ssl),
      text(timings.send),
      text(timings.wait),
      text(timings.receive),
      text(request.method),
      text(request.url),
      sent,
      text(response.status),
      text(response._error) || text(response._failureText),
      text(response.headersSize),
      text(response._transferSize),
      kept,
      text(entry._fromCache),
      text(entry._fetchType),
      text(entry._resourceType),
      text(entry.serverIPAddress),
      text(response._fetchedViaServiceWorker),
      text(response._serviceWorkerResponseSource),
      text(entry._simulated),
      sent && usageIn(body, limits),
      mayIssue ? credentialPart(body, credentialMarker, limits) : '',
    );
    pushHeaders(out, request, 'cookie', wanted.ignoredHeaders);
    pushHeaders(out, response, 'set-cookie', wanted.ignoredHeaders);
    pushInitiator(out, entry._initiator);
  }
  out.push('');
  return textEncoder.encode(out.join(SEPARATOR));
}
