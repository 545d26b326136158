import type { Request as MockRequest, Reply } from '../../web/core/generated/mock.ts';
import { Runtime } from '../../web/core/runtime.ts';
import wasm from './core.wasm';

export type { MockRequest, Reply };

// It starts at the first call: Go cannot start in global scope.
const runtime: Runtime = new Runtime(wasm);

/** A sandbox is text that only the core reads. It is empty where there is none. */
export const core = {
  maxBody: (): number => runtime.call('mock.max_body', {}),
  create: (path: string, expiresMs: number): string => runtime.call('mock.create', { path, expires_ms: expiresMs }),
  handle: (sandbox: string, request: MockRequest): { reply: Reply; sandbox: string } =>
    runtime.call('mock.handle', { sandbox, request, now_ms: Date.now() }),
  finish: (sandbox: string, path: string, flight: number, aborted: boolean): string =>
    runtime.call('mock.finish', { sandbox, request: { path }, flight, aborted, now_ms: Date.now() }),
};
