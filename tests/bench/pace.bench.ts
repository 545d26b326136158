import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from '@playwright/test';
import type Bottleneck from 'bottleneck';
import { startCommand } from '../support/command.ts';
import { startApp, startNginx, startProgram } from '../support/gateways.ts';
import { median, report, times } from './report.ts';

// Three processes send one batch on one key, with no limit stated to the pacer.

const processes = 3;
const sizesOf = (jobs: number) => Array.from({ length: jobs }, (_, job) => 50 + ((job * 7919) % 700));

interface Work {
  title: string;
  api: 'openai' | 'issues' | 'search';
  sizes: number[];
  /** The seconds that the batch takes at the limit's rate. */
  floor: number;
  /** What Bottleneck is told. A limiter that `weighs` is given each job's exact tokens. */
  told: (Bottleneck.ConstructorOptions & { weighs?: boolean })[];
  mostRefused?: number;
  mostOverFloor?: number;
  start(): Promise<{ url: string; stop(): Promise<void>; refused(): Promise<number> }>;
}

const startRedis = () =>
  startProgram((port) => ['redis-server', '--bind', '127.0.0.1', '--port', `${port}`, '--save', '']);

/** Starts a client's processes and a server of its own. The function that it gives runs the batch. */
async function prepare(work: Work, client: string) {
  const server = await work.start();
  const proxy = client === 'pace' ? await startCommand('pace', '--upstream', server.url) : undefined;
  const redis = client === 'Bottleneck on Redis' ? await startRedis() : undefined;
  const idle = await startApp();
  const children = Array.from({ length: processes }, (_, place) => {
    const sizes = work.sizes.filter((_, job) => job % processes === place);
    const settings = {
      url: (proxy ?? server).url,
      idleUrl: idle.url,
      redis: redis?.url,
      client,
      api: work.api,
      told: work.told,
      sizes,
    };
    return fork('tests/bench/pace-worker.js', [JSON.stringify(settings)], { execArgv: [] });
  });
  await Promise.all(children.map((child) => once(child, 'message')));
  await idle.stop();
  return async () => {
    try {
      const started = performance.now();
      for (const child of children) child.send('start');
      const losses = await Promise.all(children.map((child) => once(child, 'message')));
      const overFloor = (performance.now() - started) / 1000 / work.floor;
      const lost = losses.reduce((sum, [count]) => sum + count, 0);
      const refused = (await server.refused()) / work.sizes.length;
      const text = `${client}: ${lost} lost, ${(100 * refused).toFixed(1)}% refused, ${times(overFloor)} the floor`;
      return { lost, refused, overFloor, text };
    } finally {
      for (const child of children) child.kill();
      await Promise.all([proxy?.stop(), redis?.stop(), server.stop()]);
    }
  };
}

/** All the clients of all the works run side by side, since they mostly wait. */
async function compare(...works: Work[]) {
  const clients = ['pace', 'pacedFetch', 'the SDK', 'Bottleneck on Redis'];
  const prepared = await Promise.all(works.map((work) => Promise.all(clients.map((client) => prepare(work, client)))));
  const outcomes = await Promise.all(
    prepared.map(async (runs, place) => {
      // The first requests of so many processes would otherwise wait for the processor.
      await sleep(3000 * place);
      return Promise.all(runs.map((run) => run()));
    }),
  );
  for (const [place, { title, sizes, floor, mostRefused = 0.03, mostOverFloor = 1.1 }] of works.entries()) {
    const [proxied, ownFetch, ...peers] = outcomes[place];
    const inTime = mostOverFloor < Infinity ? `, within ${times(mostOverFloor)} the floor` : '';
    for (const { lost, refused, overFloor, text } of [proxied, ownFetch]) {
      report(
        `${sizes.length} jobs from ${processes} processes, ${title}; the floor is ${floor.toFixed(0)} s`,
        text,
        peers.map((peer) => peer.text).join('; '),
        `target: none lost, at most ${100 * mostRefused}% refused${inTime}`,
        lost === 0 && refused <= mostRefused && overFloor <= mostOverFloor,
      );
    }
  }
}

const mock =
  (...args: string[]) =>
  async () => {
    const server = await startCommand('mock', ...args);
    const refused = async () => {
      const { log } = await (await fetch(`${server.url}/_mock/har`)).json();
      return log.entries.filter(({ response }) => response.status >= 400).length;
    };
    return { ...server, refused };
  };

/** Bottleneck is given a limit less a margin of 5%. */
const refilled = (limit: number, everyMs: number) => {
  const reservoir = Math.floor(0.95 * limit);
  return { reservoir, reservoirRefreshAmount: reservoir, reservoirRefreshInterval: everyMs };
};

const sizes = sizesOf(300);
const batch = {
  api: 'openai',
  sizes,
  floor: sizes.reduce((sum, size) => sum + Math.max(size + 7, 100), 0) / 3000,
  told: [refilled(20, 2000), { ...refilled(6000, 2000), weighs: true }],
} satisfies Partial<Work>;

function countedBy(algorithm: string): Work {
  const limits = [
    { algorithm, limit: 20, period: '2s' },
    { algorithm, limit: 6000, period: '2s', unit: 'tokens', estimates: 'kept' },
  ];
  const path = test.info().outputPath(`${algorithm}.json`);
  const servers = [{ dialect: 'openai', latency: '20ms', limits }];
  writeFileSync(path, JSON.stringify({ version: 1, duration: '1m', servers }));
  return { ...batch, title: `the same limits as a ${algorithm}`, start: mock(path) };
}

/** Each batch needs two windows, so no client can end before the first minute has. */
const onGitHub = (title: string, api: Work['api'], limit: number, jobs: number): Work => ({
  title,
  api,
  sizes: sizesOf(jobs),
  floor: 60,
  told: [{ ...refilled(limit, 60_000), maxConcurrent: 50 }],
  start: mock('github'),
});

const onNginx: Work = {
  ...batch,
  title: 'nginx at 10 a second with a burst of 10',
  floor: 29,
  told: [{ minTime: 105 }],
  mostRefused: 0.1,
  mostOverFloor: Infinity,
  async start() {
    const nginx = await startNginx(`events {}
      http {
        limit_req_zone $binary_remote_addr zone=api:1m rate=10r/s;
        server { listen 8080; location / { limit_req zone=api burst=10 nodelay; proxy_pass http://127.0.0.1:3000; } }
      }`);
    return { ...nginx, refused: async () => nginx.accessLog().match(/" 503 /g)?.length ?? 0 };
  },
};

// More than two works at once, which is 24 Node processes, stall one another for longer than a window lasts.
test("nginx and GitHub's search", () =>
  compare(onNginx, onGitHub("GitHub's search limit of 30 a minute", 'search', 30, 45)));

test('a fixed window and a bucket', () =>
  compare(
    {
      ...batch,
      title: '20 requests and 6,000 tokens per 2 s in mock openai',
      start: mock('openai', '--limit', '20/2s', '--limit', '6000tokens/2s'),
    },
    countedBy('token_bucket'),
  ));

test('sliding limits', () => compare(countedBy('sliding_window'), countedBy('sliding_log')));

// Its thousands of requests keep both cores busy for seconds, which would stall any batch beside it.
test("GitHub's unstated limit", () => compare(onGitHub("GitHub's unstated 900 a minute", 'issues', 900, 1050)));

const prompt = JSON.stringify({
  model: 'm',
  max_tokens: 100,
  messages: [{ role: 'user', content: 'word'.repeat(250) }],
});
const post = (url: string, agent?: Agent) =>
  request(`${url}/v1/chat/completions`, { method: 'POST', agent, headers: { Authorization: 'Bearer made-up' } }).end(
    prompt,
  );

/** The median time of requests sent one after another on one connection, in microseconds. */
async function timeRequests(url: string) {
  const [agent, taken] = [new Agent({ keepAlive: true, maxSockets: 1 }), [] as number[]];
  for (let sent = 0; sent < 1000; sent++) {
    const started = performance.now();
    const [response] = await once(post(url, agent), 'response');
    await once(response.resume(), 'end');
    taken.push((performance.now() - started) * 1000);
    if (response.statusCode !== 200) throw new Error(`${url} answered ${response.statusCode}`);
  }
  agent.destroy();
  return median(taken);
}

test('the time that pace adds to a request', async () => {
  const app = await startProgram((port) => ['node', resolve('tests/bench/pace-app.js'), `${port}`, prompt]);
  const pace = await startCommand('pace', '--upstream', app.url);
  const [direct, paced] = [[] as number[], [] as number[]];
  try {
    for (let round = 0; round < 9; round++) {
      direct.push(await timeRequests(app.url));
      paced.push(await timeRequests(pace.url));
    }
  } finally {
    await Promise.all([pace.stop(), app.stop()]);
  }
  const added = median(paced) - median(direct);
  const beside = `${median(direct).toFixed(0)} µs without it`;
  report(
    'A 1 kB request that need not wait, through pace',
    `${added.toFixed(0)} µs added`,
    beside,
    'at most 200 µs',
    added <= 200,
  );
});

test('the memory that pace holds 10,000 waiting requests in', async () => {
  const app = await startApp();
  const pace = await startCommand('pace', '--limit', '1/h', '--max-wait', '2h', '--upstream', app.url);
  const waiting = async () => (await (await fetch(`${pace.url}/_pace/status`)).json()).lanes[0]?.waiting;
  const agent = new Agent();
  try {
    await once(post(pace.url), 'response');
    for (let sent = 1; sent <= 10_000; sent++) {
      post(pace.url, agent).on('error', () => {});
      if (sent % 500 === 0) await expect.poll(waiting).toBe(sent);
    }
    const peak = Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pace.pid}/status`, 'utf8'))[1]) / 1000;
    report(
      '10,000 waiting requests of 1 kB in pace',
      `${peak.toFixed(0)} MB at the peak`,
      'nothing',
      'at most 300 MB',
      peak <= 300,
    );
  } finally {
    agent.destroy();
    await Promise.all([pace.stop(), app.stop()]);
  }
});
