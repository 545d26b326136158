import { crashed, decodeReply, encodeInput, type FromWorker, type ToWorker } from './protocol.ts';

type Transport = (name: string, input: Uint8Array) => Promise<Uint8Array>;

interface Waiter {
  resolve(output: Uint8Array): void;
  reject(error: Error): void;
}

export const wasmUrl: string = new URL(CORE_WASM_FILE, import.meta.url).href;
const workerUrl: URL = new URL(CORE_WORKER_FILE, import.meta.url);

/** A worker cannot be loaded from another origin, but a blob may import one. */
function spawn(): Worker {
  if (workerUrl.origin === location.origin) return new Worker(workerUrl);
  const source = `importScripts(${JSON.stringify(workerUrl.href)})`;
  return new Worker(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));
}

/** Resolves to nothing where the page may not start a worker. */
function inWorker(onLost: () => void): Promise<Transport | undefined> {
  return new Promise((resolve, reject) => {
    const waiting = new Map<number, Waiter>();
    let lastId = 0;
    let worker: Worker;
    try {
      worker = spawn();
    } catch {
      return resolve(undefined);
    }
    const send = (message: ToWorker): void => worker.postMessage(message);
    const transport: Transport = (name, input) =>
      new Promise((resolve, reject) => {
        waiting.set(++lastId, { resolve, reject });
        send({ id: lastId, name, input });
      });
    worker.onmessage = ({ data }: MessageEvent<FromWorker>): void => {
      if (data.kind === 'ready') {
        resolve(transport);
      } else if (data.kind === 'unloadable') {
        worker.terminate();
        reject(Object.assign(new Error(data.detail), { name: data.errorName }));
      } else {
        const waiter = waiting.get(data.id);
        waiting.delete(data.id);
        if (data.kind === 'reply') waiter?.resolve(data.output);
        else waiter?.reject(crashed(data.detail));
      }
    };
    worker.onerror = (event: ErrorEvent): void => {
      event.preventDefault();
      worker.terminate();
      resolve(undefined);
      if (lastId > 0) onLost();
      for (const waiter of waiting.values()) waiter.reject(crashed(event.message));
    };
    send({ wasmUrl });
  });
}

async function onMainThread(): Promise<Transport> {
  const runtime = await (await import('./runtime.ts')).fetchRuntime(wasmUrl);
  return async (name, input) => {
    // Yielding first lets the page paint between the steps of a long run.
    await new Promise((resume) => setTimeout(resume));
    try {
      return runtime.callBytes(name, input);
    } catch (cause) {
      throw crashed(cause);
    }
  };
}

/** The page's one core: loaded at the first call, in a worker wherever the page allows one. */
class Core {
  #transport?: Promise<Transport>;

  /** Rejects with a CoreError, or with the browser's own error when the core cannot be loaded. */
  async call<Result>(name: string, input: unknown = {}): Promise<Result> {
    this.#transport ??= this.#connect();
    return decodeReply(await (await this.#transport)(name, encodeInput(input)));
  }

  async #connect(): Promise<Transport> {
    const forget = (): void => {
      this.#transport = undefined;
    };
    try {
      return (await inWorker(forget)) ?? (await onMainThread());
    } catch (cause) {
      forget();
      throw cause;
    }
  }
}

export const core: Core = new Core();
