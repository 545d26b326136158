import type { Answer, FileRead, Question } from './file-worker.ts';
import { label } from './labels.ts';
import { QUESTIONS, type Source } from './source.ts';

const waiting = new Map<number, (answer: Answer) => void>();
let lastId = 0;
let reader: Promise<Worker> | undefined;

function settle(answer: Answer): void {
  waiting.get(answer.id)?.(answer);
  waiting.delete(answer.id);
}

function fail(): void {
  reader = undefined;
  for (const id of waiting.keys()) settle({ id, error: label('panel.reader_failed') });
}

/** Starts the worker that reads files, unless it is running. Calling this early hides its start-up. */
export function startReader(): Promise<Worker> {
  reader ??= import('./file-worker.ts').then(({ address }) => {
    const worker = new Worker(address, { type: 'module' });
    worker.onmessage = ({ data }: MessageEvent<Answer>): void => settle(data);
    worker.onerror = fail;
    return worker;
  });
  return reader;
}

function ask(question: Question): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const id = ++lastId;
    waiting.set(id, ({ result, error }) => (error === undefined ? resolve(result) : reject(new Error(error))));
    startReader().then((worker) => worker.postMessage({ id, ...question }), fail);
  });
}

/** Rejects with the core's reason if the file is too big or holds no traffic. */
export async function openFile(
  file: Blob | 'sample',
  policy?: string,
): Promise<{ source: Source; isAccessLog: boolean }> {
  const { log, isAccessLog } = (await ask({ file, policy })) as FileRead;
  const methods = QUESTIONS.map((method) => [method, (...args: unknown[]) => ask({ log, method, args })]);
  return { source: Object.fromEntries(methods) as Source, isAccessLog };
}
