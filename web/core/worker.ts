import type { FromWorker, ToWorker } from './protocol.ts';
import { fetchRuntime, type Runtime } from './runtime.ts';

let runtime: Runtime;

function answer(message: FromWorker, transfer: Transferable[] = []): void {
  self.postMessage(message, { transfer });
}

self.onmessage = async ({ data }: MessageEvent<ToWorker>): Promise<void> => {
  try {
    if ('wasmUrl' in data) {
      runtime = await fetchRuntime(data.wasmUrl);
      answer({ kind: 'ready' });
    } else {
      const output = runtime.callBytes(data.name, data.input);
      answer({ kind: 'reply', id: data.id, output }, [output.buffer]);
    }
  } catch (cause) {
    const { name, message } = cause as Error;
    answer(
      'id' in data
        ? { kind: 'crashed', id: data.id, detail: message }
        : { kind: 'unloadable', errorName: name, detail: message },
    );
  }
};
