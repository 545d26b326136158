import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { expect, test } from '@playwright/test';
import { startCommand } from '../support/command.ts';
import { startApp, startNginx } from '../support/gateways.ts';
import { median, report, times } from './report.ts';

// Three processes send one batch on one key, with no limit stated to the pacer.

const processes = 3;
const sizesOf = (jobs: number) => Array.from({ length: jobs }, (_, job) => 50 + ((job * 7919) % 700));

interface Work {
  api: 'openai' | 'issues' | 'search';
  sizes: number[];
  floor: number;
  start(): Promise<{ url: string; stop(): Promise<void>; refused(): Promise<number> }>;
}

async function run(work: Work, client: string) {
  const server = await work.start();
  const proxy = client === 'pace' ? await startCommand('pace', '--upstream', server.url) : undefined;
  const children = Array.from({ length: processes }, (_, place) => {
    const sizes = work.sizes.filter((_, job) => job % processes === place);
    const settings = { url: (proxy ?? server).url, client, api: work.api, sizes, processes };
    return fork('tests/bench/pace-worker.js', [JSON.stringify(settings)], { execArgv: [] });
  });
  try {
    await Promise.all(children.map((child) => once(child, 'message')));
    const started = performance.now();
    for (const child of children) child.send('start');
    const losses = await Promise.all(children.map((child) => once(child, 'message')));
    const overFloor = (performance.now() - started) / 1000 / work.floor;
    const [lost, refused] = [losses.reduce((sum, [count]) => sum + count, 0), await server.refused()];
    return {
      lost,
      refused,
      overFloor,
      text: `${client}: ${lost} lost, ${refused} refused, ${times(overFloor)} the floor`,
    };
  } finally {
    for (const child of children) child.kill();
    await Promise.all([proxy?.stop(), server.stop()]);
  }
}

/** The clients run side by side, each against a server of its own, since they mostly wait. */
async function compare(title: string, work: Work, peers: string[], mostRefused = 0.03, mostOverFloor = 1.1) {
  const [proxied, ownFetch, ...others] = await Promise.all(
    ['pace', 'pacedFetch', ...peers].map((client) => run(work, client)),
  );
  for (const { lost, refused, overFloor, text } of [proxied, ownFetch]) {
    const share = refused / work.sizes.length;
    const met = lost === 0 && share <= mostRefused && overFloor <= mostOverFloor;
    const result = `${(share * 100).toFixed(1)}% refused, with a floor of ${work.floor.toFixed(0)} s`;
    report(`${work.sizes.length} jobs, ${title}`, text, others.map((other) => other.text).join('; '), result, met);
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

const sizes = sizesOf(300);
const tokens = sizes.reduce((sum, size) => sum + Math.max(size + 7, 100), 0);
const batch = { api: 'openai', sizes, floor: tokens / 3000 } as const;

test('a fixed window', async () => {
  const start = mock('openai', '--limit', '20/2s', '--limit', '6000tokens/2s');
  await compare('20 requests and 6,000 tokens in a fixed window of 2 s', { ...batch, start }, [
    'the SDK',
    'Bottleneck',
  ]);
});

for (const algorithm of ['token_bucket', 'sliding_log', 'sliding_window']) {
  test(algorithm, async () => {
    const limits = [
      { algorithm, limit: 20, period: '2s' },
      { algorithm, limit: 6000, period: '2s', unit: 'tokens', estimates: 'kept' },
    ];
    const path = test.info().outputPath('limits.json');
    writeFileSync(
      path,
      JSON.stringify({ version: 1, duration: '1m', servers: [{ dialect: 'openai', latency: '20ms', limits }] }),
    );
    await compare(`the same limits as a ${algorithm}`, { ...batch, start: mock(path) }, ['the SDK', 'Bottleneck']);
  });
}

test("GitHub's preset", async () => {
  // Each batch needs two windows, so no client can end before the first minute has.
  const start = mock('github');
  await Promise.all([
    compare("GitHub's search limit of 30 a minute", { api: 'search', sizes: sizesOf(45), floor: 60, start }, [
      'the SDK',
    ]),
    compare("GitHub's unstated 900 a minute", { api: 'issues', sizes: sizesOf(1050), floor: 60, start }, ['the SDK']),
  ]);
});

test('nginx', async () => {
  const start = async () => {
    const nginx = await startNginx(`events {}
      http {
        limit_req_zone $binary_remote_addr zone=api:1m rate=10r/s;
        server { listen 8080; location / { limit_req zone=api burst=10 nodelay; proxy_pass http://127.0.0.1:3000; } }
      }`);
    return { ...nginx, refused: async () => nginx.accessLog().match(/" 503 /g)?.length ?? 0 };
  };
  await compare('nginx at 10 a second with a burst of 10', { ...batch, floor: 29, start }, ['the SDK'], 0.1, Infinity);
});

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
  let left = 1e6;
  const reset = Math.ceil(Date.now() / 1000) + 3600;
  const app = await startApp((incoming, response) => {
    const headers = { 'X-RateLimit-Limit': 1e6, 'X-RateLimit-Remaining': --left, 'X-RateLimit-Reset': reset };
    incoming.resume().on('end', () => response.writeHead(200, headers).end(prompt));
  });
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
