import { DurableObject } from 'cloudflare:workers';
import { core, type MockRequest, type Reply } from './core.ts';

const KEY = 'sandbox';

/** One visitor's state. Nothing is awaited between reading it and writing it, so requests cannot interleave. */
export class Sandbox extends DurableObject {
  async create(path: string, expiresMs: number): Promise<void> {
    await this.ctx.storage.setAlarm(expiresMs);
    this.#write(core.create(path, expiresMs));
  }

  handle(request: MockRequest): Reply {
    const { reply, sandbox } = core.handle(this.#read(), request);
    this.#write(sandbox);
    return reply;
  }

  finish(path: string, flight: number, aborted: boolean): void {
    this.#write(core.finish(this.#read(), path, flight, aborted));
  }

  override async alarm(): Promise<void> {
    await this.ctx.storage.deleteAll();
  }

  #read(): string {
    return this.ctx.storage.kv.get<string>(KEY) ?? '';
  }

  /** A sandbox that is gone must stay without storage, since no alarm would clear it. */
  #write(sandbox: string): void {
    if (sandbox) this.ctx.storage.kv.put(KEY, sandbox);
  }
}
