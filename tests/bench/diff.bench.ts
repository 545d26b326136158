import { execSync } from 'node:child_process';
import { existsSync, mkdirSync } from 'node:fs';
import { expect, test } from '../support/site.ts';
import { median, ms, report, times } from './report.ts';

const shell = (command: string) => execSync(command, { encoding: 'utf8', maxBuffer: 1 << 26 });
const writer = '.cache/accesslog';
/** A day of about 2.5 million JSON lines, from callers on three plans. */
const day = `${writer} -keyed -callers=2030`;
const diff = 'dist/ratescope diff --json .cache/before.yaml .cache/after.yaml';

test.beforeAll(() => {
  mkdirSync('.cache', { recursive: true });
  shell(`go build -o ${writer} ./tests/bench/accesslog`);
  shell(`${writer} -policy=60 > .cache/before.yaml && ${writer} -policy=10 > .cache/after.yaml`);
});

test('two policies with three plans, beside one plain limit', () => {
  const log = '.cache/keyed-day.log';
  if (!existsSync(log)) shell(`${day} > ${log}.part && mv ${log}.part ${log}`);
  const timed = (command: string) => {
    const start = performance.now();
    return { output: JSON.parse(shell(command)), time: performance.now() - start };
  };
  const rounds = Array.from({ length: 5 }, () => [
    timed(`${diff} ${log}`),
    timed(`dist/ratescope tune --json --try 100/min ${log}`),
  ]);
  const [both, plain] = [0, 1].map((i) => median(rounds.map((round) => round[i].time)));
  const { requests, unknown } = rounds[0][0].output.impact;
  expect(unknown).toBe(0);
  const result = `${times(both / plain)} the time; target 2.5×`;
  report(
    `diff on ${requests.toLocaleString('en')} lines`,
    ms(both),
    `one plain --try, ${ms(plain)}`,
    result,
    both <= 2.5 * plain,
  );
});

test('memory on ten days of piped lines', () => {
  test.setTimeout(600_000);
  const { impact } = JSON.parse(shell(`${day} -days=10 | /usr/bin/time -f %M -o .cache/diff-memory ${diff} -`));
  const megabytes = Number(shell('cat .cache/diff-memory')) / 1024;
  const size = `${impact.requests.toLocaleString('en')} piped lines`;
  report('Peak memory of diff', `${megabytes.toFixed(0)} MB`, size, 'target 300 MB', megabytes <= 300);
});
