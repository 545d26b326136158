import { readFile } from 'node:fs/promises';
import { Runtime } from '../web/core/runtime.ts';
import type { Core } from '../web/traffic/log.ts';

const runtime: Promise<Runtime> = readFile(new URL(CORE_WASM_FILE, import.meta.url)).then(
  async (bytes) => new Runtime(await WebAssembly.compile(bytes)),
);

export const core: Core = { call: async (name, input) => (await runtime).call(name, input) };
