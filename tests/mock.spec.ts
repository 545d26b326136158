import { execFile, execFileSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { Agent, get } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { expect, test } from '@playwright/test';
import ky from 'ky';
import { startCommand } from './support/command.ts';
import { bearer, control, openSandbox, status, upload, used } from './support/mock.ts';
import { startWorkerd } from './support/workerd.ts';

const hundred = { latency: '5ms', limits: [{ algorithm: 'token_bucket', limit: 1, period: '30d', burst: 100 }] };
const twoASecond = { limits: [{ algorithm: 'fixed_window', limit: 2, period: '1s', anchor: 'first_request' }] };
const oneAtOnce = {
  limits: [
    { algorithm: 'concurrency', limit: 1 },
    { algorithm: 'sliding_log', limit: 10, period: '1d', counts: 'successes' },
  ],
};

function hold(url: string) {
  const { port, hostname, pathname } = new URL(url);
  const socket = connect(Number(port), hostname).on('error', () => {});
  socket.write(`GET ${pathname} HTTP/1.1\r\nHost: ${hostname}\r\n\r\n`);
  return socket;
}

/** Unlike fetch, this keeps to its agent's connections, and is quick enough for whole runs. */
function send(url: string, agent: Agent, headers = {}) {
  return new Promise<{ status; headers; body }>((resolve, reject) => {
    get(url, { agent, headers }, async (response) => {
      resolve({ status: response.statusCode, headers: response.headers, body: await text(response) });
    }).on('error', reject);
  });
}

async function stampede(url: string, requestsEach: number) {
  const counts = {};
  const connection = async () => {
    const agent = new Agent({ keepAlive: true, maxSockets: 1 });
    for (let sent = 0; sent < requestsEach; sent++) {
      const { status } = await send(url, agent, bearer('shared'));
      counts[status] = (counts[status] ?? 0) + 1;
    }
    agent.destroy();
  };
  await Promise.all(Array.from({ length: 64 }, connection));
  return counts;
}

const notOfTheDialect =
  /^(access-control-|content-|x-content-|x-mock-|cache-control|date|connection|keep-alive|transfer-)/;

async function replay(sandbox: string, { mount, start, steps, own_replies }) {
  await control(sandbox + mount, `reset?at=${start}`);
  const agent = new Agent({ keepAlive: true });
  for (const [index, { target, headers, response }] of steps.entries()) {
    const answer = await send(sandbox + mount + target, agent, Object.fromEntries(headers));
    const limitHeaders = Object.entries(answer.headers).filter(([name]) => !notOfTheDialect.test(name));
    const simulated = response.headers.map(([name, value]) => [name.toLowerCase(), value]);
    const body = own_replies && answer.status === 200 ? response.body : answer.body;
    const got = JSON.stringify([answer.status, limitHeaders.sort(), body]);
    const wanted = JSON.stringify([response.status, simulated.sort(), response.body ?? '']);
    // An expect for each of many thousand requests would fill the report.
    if (got !== wanted) expect(got, `${mount}, request ${index}`).toBe(wanted);
  }
  agent.destroy();
  return steps.length;
}

/** workerd writes to disk for each request, so a long run ends soon after its first refusal, unless REPLAY_ALL is set. */
function shortened(plan) {
  const firstRefusal = plan.steps.findIndex((step) => step.response.status === 429);
  return process.env.REPLAY_ALL ? plan : { ...plan, steps: plan.steps.slice(0, firstRefusal + 300) };
}

for (const [host, start] of Object.entries({ native: () => startCommand('serve'), workerd: startWorkerd })) {
  test.describe(host, () => {
    let server: { url: string; stop(): Promise<void> };
    let sandbox: string;
    const newSandbox = async () => server.url + (await openSandbox(server.url));
    test.beforeAll(async () => {
      server = await start();
    });
    test.beforeEach(async () => {
      sandbox = await newSandbox();
    });
    test.afterAll(() => server.stop());

    test("answers each preset's timed requests as the simulator does", async () => {
      test.slow();
      const plans = JSON.parse(
        execFileSync('go', ['run', './tests/replay/print'], { encoding: 'utf8', maxBuffer: 1 << 28 }),
      );
      expect(plans.map((plan) => plan.mount)).toEqual((await (await fetch(sandbox)).json()).apis);
      const runs = host === 'native' ? plans : plans.map(shortened);
      const counts = await Promise.all(runs.map(async (plan) => replay(await newSandbox(), plan)));
      expect(Math.min(...counts)).toBeGreaterThan(10);
    });

    test('admits exactly 100 from 64 connections', async () => {
      expect(await stampede(await upload(sandbox, hundred), 4)).toEqual({ 200: 100, 429: 156 });
    });

    // workerd sees a connection that is reset, but not one that is closed, until it writes to it.
    for (const abort of host === 'native' ? ['resetAndDestroy', 'destroy'] : ['resetAndDestroy']) {
      test(`frees the slot of a request aborted by ${abort}, and counts no success`, async () => {
        const api = await upload(sandbox, { ...oneAtOnce, latency: '1h' });
        const socket = hold(api);
        await expect.poll(() => used(api)).toEqual([1, 1]);
        expect(await status(api)).toBe(429);
        socket[abort]();
        await expect.poll(() => used(api)).toEqual([0, 0]);
      });
    }

    test('frees the slot of an aborted fetch no later than its response would have', async () => {
      const api = await upload(sandbox, { ...oneAtOnce, latency: '2s' });
      // With the clock frozen, only the end of the request can free it.
      await control(api, 'freeze');
      const leave = new AbortController();
      const held = fetch(api, { signal: leave.signal }).catch(() => {});
      await expect.poll(async () => (await used(api))[1]).toBe(1);
      leave.abort();
      await held;
      await expect.poll(async () => (await used(api))[0]).toBe(0);
    });

    test('holds queued requests until their turn, and then serves them', async () => {
      const api = await upload(sandbox, { limits: [{ algorithm: 'gcra', limit: 1, period: '400ms', queue: 2 }] });
      // Frozen, the four arrive together however slow the machine is.
      await control(api, 'freeze');
      const started = performance.now();
      const timed = async () => ({ status: await status(api), ms: performance.now() - started });
      const answers = await Promise.all([timed(), timed(), timed(), timed()]);
      const served = answers.filter((answer) => answer.status === 200).sort((a, b) => a.ms - b.ms);
      expect(served).toHaveLength(3);
      expect(served[1].ms).toBeGreaterThan(390);
      expect(served[2].ms).toBeGreaterThan(790);
    });

    test('returns the unused part of an estimate when the response ends', async () => {
      const tokens = { algorithm: 'sliding_log', limit: 1000, period: '1h', unit: 'tokens', estimates: 'returned' };
      const api = await upload(sandbox, { latency: '50ms', limits: [tokens] });
      await control(api, 'freeze');
      const response = await fetch(api, { headers: { 'X-Mock-Cost': 'tokens=100/900' } });
      expect(response.headers.get('X-RateLimit-Remaining-Tokens')).toBe('100');
      expect(await used(api)).toEqual([100]);
    });

    test("streams a vendor's reply, and frees its slot by the end", async () => {
      const api = await upload(sandbox, { dialect: 'openai', latency: '5ms', ...oneAtOnce });
      await control(api, 'freeze');
      for (let round = 0; round < 2; round++) {
        const start = performance.now();
        const response = await fetch(`${api}/chat/completions`, { method: 'POST', body: '{"stream":true}' });
        expect((await response.text()).match(/^data: .+\n\n/gm)).toHaveLength(8);
        expect(performance.now() - start).toBeGreaterThan(150);
      }
    });

    test('resets a daily quota when the clock is advanced', async () => {
      const api = `${sandbox}daily-quota-api`;
      await control(api, 'reset?at=2026-03-01T23:00:00Z');
      expect(await status(api, { headers: { ...bearer('k'), 'X-Mock-Cost': '2500' } })).toBe(200);
      const refusal = await fetch(api, { headers: { 'X-API-Key': 'k' } });
      expect(refusal.status).toBe(429);
      expect(refusal.headers.get('Date')).toBe('Sun, 01 Mar 2026 23:00:00 GMT');
      await control(api, `advance?to=${refusal.headers.get('X-Quota-Reset')}`);
      expect(await status(api, { headers: bearer('k') })).toBe(200);
    });

    test('refuses a body past its bound, and tells bodies apart below it', async () => {
      const api = await upload(sandbox, { idempotency: true, limits: [] });
      const post = (body: string) => status(api, { method: 'POST', body, headers: { 'Idempotency-Key': 'a' } });
      const most = 'x'.repeat(2 ** 20 - 1);
      expect([await post(`${most}a`), await post(`${most}a`), await post(`${most}b`)]).toEqual([200, 200, 409]);
      expect(await post(`${most}ab`)).toBe(413);
    });

    test('shows the limit headers to a page on another origin, and its preflights spend nothing', async ({ page }) => {
      const api = await upload(sandbox, hundred);
      const other = await startCommand('mock', 'bulk-job');
      await page.goto(`${other.url}/capabilities`);
      const remaining = (url) =>
        page.evaluate(async (url) => {
          const response = await fetch(url, { method: 'PUT', credentials: 'include', headers: { 'X-API-Key': 'k' } });
          return response.headers.get('X-RateLimit-Remaining');
        }, url);
      expect([await remaining(`${api}/a`), await remaining(`${api}/b`)]).toEqual(['99', '98']);
      await other.stop();
    });

    test('curl --retry recovers from a 429', async () => {
      const api = await upload(sandbox, twoASecond);
      // Frozen, the window stays spent however long curl takes to start.
      await control(api, 'freeze');
      await status(api, { headers: { 'X-Mock-Cost': '2' } });
      const curl = promisify(execFile)('curl', [
        '-q',
        '--noproxy',
        '*',
        '--no-progress-meter',
        '--fail',
        '--retry',
        '3',
        api,
      ]);
      let resumed: Promise<unknown> | undefined;
      curl.child.stderr.once('data', () => {
        resumed = control(api, 'resume');
      });
      const { stdout, stderr } = await curl.catch((error) => {
        throw error.code === 'ENOENT' ? new Error('These tests need curl: install it (https://curl.se/)') : error;
      });
      await resumed;
      expect(stderr).toContain('429');
      expect(stdout).toBe('{"ok":true}');
    });

    test('ky recovers from a 429', async () => {
      const api = await upload(sandbox, twoASecond);
      await control(api, 'freeze');
      const refusals = [];
      const resume = async ({ error }) => {
        refusals.push(error.response.status);
        await control(api, 'advance?by=1s');
      };
      const client = ky.create({ timeout: false, hooks: { beforeRetry: [resume] } });
      for (let job = 0; job < 5; job++) expect(await client.get(api).json()).toEqual({ ok: true });
      expect(refusals).toEqual([429, 429]);
    });
  });
}

test.describe('workerd alone', () => {
  let worker: Awaited<ReturnType<typeof startWorkerd>>;
  test.afterEach(() => worker.stop());

  test('keeps the count over a kill and restart, and stores no key', async () => {
    worker = await startWorkerd();
    const path = await openSandbox(worker.url);
    await upload(worker.url + path, hundred);
    const api = () => `${worker.url}${path}custom`;
    expect(await stampede(api(), 1)).toEqual({ 200: 64 });
    await worker.killAndRestart();
    expect(await stampede(api(), 2)).toEqual({ 200: 36, 429: 92 });
    await worker.killAndRestart();
    expect(await stampede(api(), 1)).toEqual({ 429: 64 });

    await status(`${api()}/sk-secret?key=sk-secret`, { headers: bearer('sk-secret') });
    const folder = join(worker.state, 'sandboxes');
    const stored = readdirSync(folder).map((file) => readFileSync(join(folder, file), 'latin1'));
    expect(stored.some((file) => file.includes('"counters"'))).toBe(true);
    expect(stored.some((file) => file.includes('sk-secret'))).toBe(false);
  });

  test('frees the slot of a request that was in flight when it was killed', async () => {
    worker = await startWorkerd();
    const path = await openSandbox(worker.url);
    const api = () => `${worker.url}${path}custom`;
    hold(await upload(worker.url + path, { ...oneAtOnce, latency: '1h' }));
    await expect.poll(() => used(api())).toEqual([1, 1]);
    await worker.killAndRestart();
    expect(await status(api())).toBe(429);
    await control(api(), 'advance?by=1h');
    expect(await used(api())).toEqual([0, 1]);
  });

  test("keeps one visitor's clock and counts from another's", async () => {
    worker = await startWorkerd();
    const open = async () => `${worker.url}${await openSandbox(worker.url)}daily-quota-api`;
    const [mine, theirs] = [await open(), await open()];
    await control(mine, 'reset?at=2026-01-01');
    await status(mine);
    await control(theirs, 'reset');
    await control(theirs, 'advance?by=2d');
    expect(await (await fetch(`${mine}/_mock/clock`)).json()).toEqual({ now: '2026-01-01T00:00:00Z', frozen: true });
    expect([await used(mine), await used(theirs)]).toEqual([
      [1, 1, 1],
      [0, 0, 0],
    ]);
    for (const chosen of ['daily-quota-api', '0'.repeat(64)]) {
      expect(await status(`${worker.url}/mock/${chosen}/daily-quota-api`)).toBe(410);
    }
  });

  test('expires a sandbox and deletes its state', async () => {
    worker = await startWorkerd({ SANDBOX_SECONDS: 4 });
    // This also starts the core, which would otherwise take up part of the sandbox's short life.
    expect(await status(`${worker.url}/mock/`)).toBe(410);
    const response = await fetch(`${worker.url}/mock/`, { method: 'POST' });
    const folder = join(worker.state, 'sandboxes');
    const isStored = () => readdirSync(folder).some((file) => readFileSync(join(folder, file)).includes('"expires"'));
    const { path } = await response.json();
    await expect.poll(() => status(`${worker.url}${path}bulk-job`)).toBe(410);
    await expect.poll(isStored).toBe(false);
  });
});
