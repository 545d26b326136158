import type { Message } from './messages.ts';

/** A fault that the core reported, or that stopped it. `detail` can be translated. */
export class CoreError extends Error {
  constructor(readonly detail: Message) {
    super(detail.message);
    this.name = 'CoreError';
  }

  /** The package's lazy parts are bundled apart, each with its own copy of this class. */
  static override [Symbol.hasInstance](value: unknown): boolean {
    return value instanceof Error && value.name === 'CoreError';
  }
}

/** After this error the core has started afresh, and whatever it held is gone. */
export function crashed(cause: unknown): CoreError {
  const detail = cause instanceof Error ? cause.message : String(cause);
  return new CoreError({ code: 'core.crashed', params: { detail }, message: `The core failed: ${detail}` });
}

/** Bytes go as they are, and anything else as JSON. */
export function encodeInput(input: unknown): Uint8Array {
  return input instanceof Uint8Array ? input : new TextEncoder().encode(JSON.stringify(input));
}

const handedOver = new WeakSet<Uint8Array>();

/** Lets a call move these bytes to its worker, which spares two copies. They are then gone, so it cannot be tried again. */
export function handOver(bytes: Uint8Array): Uint8Array {
  handedOver.add(bytes);
  return bytes;
}

export function transferOf(input: Uint8Array): ArrayBuffer[] {
  return handedOver.has(input) ? [input.buffer as ArrayBuffer] : [];
}

export function decodeReply<Result>(bytes: Uint8Array): Result {
  const reply: { result: Result; error?: Message } = JSON.parse(new TextDecoder().decode(bytes));
  if (reply.error) throw new CoreError(reply.error);
  return reply.result;
}

export type ToWorker = { wasmUrl: string } | { id: number; name: string; input: Uint8Array };

export type FromWorker =
  | { kind: 'ready' }
  | { kind: 'unloadable'; errorName: string; detail: string }
  | { kind: 'reply'; id: number; output: Uint8Array }
  | { kind: 'crashed'; id: number; detail: string };
