import { core } from './client.ts';

interface TaskReply<Result> {
  task?: number;
  progress: number;
  done?: Result;
}

export interface TaskOptions {
  signal?: AbortSignal;
  onProgress?(share: number): void;
}

/** Runs a long call step by step, so that other calls get their turn and it can be cancelled. */
export async function runTask<Result>(name: string, input: unknown, options: TaskOptions = {}): Promise<Result> {
  let reply = await core.call<TaskReply<Result>>(name, input);
  while (reply.done === undefined) {
    if (options.signal?.aborted) {
      await core.call('task.cancel', reply.task);
      throw options.signal.reason;
    }
    options.onProgress?.(reply.progress);
    reply = await core.call('task.step', reply.task);
  }
  return reply.done;
}
