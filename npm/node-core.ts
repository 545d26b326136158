import { readFile } from 'node:fs/promises';
import type { Core } from '../web/core/calls.ts';
import { Runtime } from '../web/core/runtime.ts';
import { withSupplies } from '../web/core/supplies.ts';

const runtime: Promise<Runtime> = readFile(new URL(CORE_FULL_FILE, import.meta.url)).then(
  async (bytes) => new Runtime(await WebAssembly.compile(bytes)),
);

export const core: Core = {
  async call(name, input) {
    const started = await runtime;
    return withSupplies(
      () => started.call(name, input),
      async (supply) => started.call(supply.call, await readFile(supply.url)),
    );
  },
};
