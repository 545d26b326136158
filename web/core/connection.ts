import type { CallName, Core, Input, Output, TaskName, TaskOptions } from './calls.ts';
import type { TaskReply } from './generated/call.ts';
import { crashed, decodeReply, encodeInput, type FromWorker, type ToWorker, transferOf } from './protocol.ts';
import { type Supply, withSupplies } from './supplies.ts';

type Transport = (name: string, input: Uint8Array) => Promise<Uint8Array>;

interface Waiter {
  resolve(output: Uint8Array): void;
  reject(error: Error): void;
}

const workerUrl: URL = new URL(CORE_WORKER_FILE, import.meta.url);

/** A worker cannot be loaded from another origin, but a blob may import one. */
function spawn(): Worker {
  if (workerUrl.origin === location.origin) return new Worker(workerUrl);
  const source = `importScripts(${JSON.stringify(workerUrl.href)})`;
  return new Worker(URL.createObjectURL(new Blob([source], { type: 'text/javascript' })));
}

/** Resolves to nothing where the page may not start a worker. */
function inWorker(wasmUrl: string, onLost: () => void, end?: AbortSignal): Promise<Transport | undefined> {
  return new Promise((resolve, reject) => {
    const waiting = new Map<number, Waiter>();
    let lastId = 0;
    let worker: Worker;
    try {
      worker = spawn();
    } catch {
      return resolve(undefined);
    }
    end?.addEventListener('abort', () => worker.terminate());
    const send = (message: ToWorker, transfer: Transferable[] = []): void => worker.postMessage(message, transfer);
    const transport: Transport = (name, input) =>
      new Promise((resolve, reject) => {
        waiting.set(++lastId, { resolve, reject });
        send({ id: lastId, name, input }, transferOf(input));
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

async function onMainThread(wasmUrl: string): Promise<Transport> {
  const runtime = await (await import('./runtime.ts')).fetchRuntime(wasmUrl);
  return async (name, input) => {
    // Yielding first lets the page paint between the steps of a long run.
    await new Promise((resume) => setTimeout(resume));
    try {
      await runtime.prepare();
      return runtime.callBytes(name, input);
    } catch (cause) {
      throw crashed(cause);
    }
  };
}

/** Browsers report a lost connection as a TypeError, in words that name neither what failed nor what to do. */
function explained(cause: unknown): unknown {
  if ((cause as Error).name !== 'TypeError') return cause;
  const text = 'A part of ratescope could not be downloaded. Check your connection, and try again.';
  return new TypeError(text, { cause });
}

async function fetchBytes(url: URL): Promise<Uint8Array> {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** One WebAssembly module: loaded at the first call, in a worker wherever the page allows one. */
export class Connection implements Core {
  #transport?: Promise<Transport>;
  readonly #supplying = new Map<Supply, Promise<void>>();

  /** Once `end` is aborted the worker is gone, and no call is answered. */
  constructor(
    private readonly wasmUrl: string,
    private readonly end?: AbortSignal,
  ) {}

  get isStarted(): boolean {
    return this.#transport !== undefined;
  }

  call<Name extends CallName>(name: Name, input: Input<Name>): Promise<Output<Name>> {
    return this.#withSupplies(() => this.#send(name, input));
  }

  run<Name extends TaskName>(name: Name, input: Input<Name>, options: TaskOptions): Promise<Output<Name>> {
    return this.#withSupplies(async () => {
      let reply = await this.#send<TaskReply>(name, input);
      while (reply.task) {
        if (options.signal?.aborted) {
          await this.#send('task.cancel', { task: reply.task });
          throw options.signal.reason;
        }
        options.onProgress?.(reply.progress);
        reply = await this.#send('task.step', { task: reply.task });
      }
      return reply.done as Output<Name>;
    });
  }

  /** Calls that lack the same data wait for one download. */
  #withSupplies<Result>(work: () => Promise<Result>): Promise<Result> {
    return withSupplies(work, async (supply) => {
      if (!this.#supplying.has(supply)) this.#supplying.set(supply, this.#supply(supply));
      await this.#supplying.get(supply);
    });
  }

  async #supply(supply: Supply): Promise<void> {
    try {
      await this.#send(supply.call, await fetchBytes(supply.url));
    } catch (cause) {
      throw explained(cause);
    } finally {
      // A core that restarts after a crash asks again.
      this.#supplying.delete(supply);
    }
  }

  async #send<Result>(name: CallName | TaskName, input: unknown): Promise<Result> {
    this.#transport ??= this.#connect();
    const transport = await this.#transport;
    return decodeReply(await transport(name, encodeInput(input)));
  }

  async #connect(): Promise<Transport> {
    const forget = (): void => {
      this.#transport = undefined;
    };
    try {
      return (await inWorker(this.wasmUrl, forget, this.end)) ?? (await onMainThread(this.wasmUrl));
    } catch (cause) {
      forget();
      throw explained(cause);
    }
  }
}
