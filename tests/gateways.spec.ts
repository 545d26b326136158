import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { expect, test } from '@playwright/test';
import express from 'express';
import { ratescope } from './support/command.ts';
import { requestFrom, startApp, startHAProxy, startNginx, startProgram } from './support/gateways.ts';

// Real gateways and libraries run what `export` writes, and must decide as the simulation does.
// No test reads a clock. A limit refills too slowly to matter, or else the answer is the same however late a request comes.

let scratch: string;

test.beforeAll(() => {
  scratch = mkdtempSync(join(tmpdir(), 'ratescope-'));
  symlinkSync(resolve('node_modules'), join(scratch, 'node_modules'));
});

test.afterAll(() => rmSync(scratch, { recursive: true }));

const goMain = `package main

import (
	"net/http"
	"os"

	"ratescope/ratelimit"
)

func main() {
	panic(http.ListenAndServe(os.Args[1], ratelimit.Limit(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))))
}
`;

const starters = {
  nginx: startNginx,
  haproxy: startHAProxy,
  async express(code: string, trust: unknown = false) {
    const file = join(mkdtempSync(join(scratch, 'express-')), 'limits.mjs');
    writeFileSync(file, code);
    const { limits } = await import(pathToFileURL(file).href);
    return startApp(
      express()
        .set('trust proxy', trust)
        .use(limits, (_, response) => response.end('ok')),
    );
  },
  go(code: string) {
    const cwd = mkdtempSync(join(scratch, 'go-'));
    mkdirSync(join(cwd, 'ratelimit'));
    writeFileSync(join(cwd, 'ratelimit/ratelimit.go'), code);
    writeFileSync(join(cwd, 'main.go'), goMain);
    for (const file of ['go.mod', 'go.sum']) cpSync(file, join(cwd, file));
    execFileSync('go', ['build', '-o', 'server', '.'], { cwd });
    return startProgram((port) => [join(cwd, 'server'), `127.0.0.1:${port}`]);
  },
};

const scenarioOf = (limits: object[], server = {}) => ({
  version: 1,
  duration: '1h',
  servers: [{ ...server, limits }],
});

const exportOf = (target: string, scenario: object) =>
  JSON.parse(ratescope(['export', '--json', '--allow-loss', '--to', target, '-'], JSON.stringify(scenario)));

/** A client for each request, so that attempts can be matched to them. */
function withRequests(scenario: object, requests) {
  const clients = requests.map(({ ip, route, key, at = 0 }, i) => ({
    name: String(i),
    ip,
    route,
    ...(key ? { key } : { key_state: 'missing' }),
    traffic: { pattern: 'trace', at_ms: [at + i] },
  }));
  return { ...scenario, duration: '1h', clients };
}

const simulated = (scenario: object) =>
  JSON.parse(ratescope(['simulate', '--json', '--attempts', '-'], JSON.stringify(scenario))).runs[0].attempts;

async function sendInTurn(url: string, requests) {
  const responses = [];
  for (const { ip, route, key } of requests)
    responses.push(await requestFrom(ip, url + route, key ? { Authorization: `Bearer ${key}` } : {}));
  return responses;
}

/** Every caller tries every route, several times over. */
function everyRequest(callers: object[], routes: string[], rounds: number) {
  const round = routes.flatMap((route) => callers.flatMap((caller) => [0, 1].map(() => ({ ...caller, route }))));
  return Array(rounds).fill(round).flat();
}

const callers = [
  { ip: '127.0.0.2', key: 'one' },
  { ip: '127.0.0.3', key: 'one' },
  { ip: '127.0.0.3', key: 'two' },
  { ip: '127.0.1.2' },
  { ip: '127.0.9.9', key: 'three' },
];

/** Each target's own way of counting, with so many at once and nothing back for a minute. */
const atOnce = {
  nginx: (burst: number) => ({ algorithm: 'token_bucket', limit: 1, period: '62.5s', burst }),
  haproxy: (limit: number) => ({ algorithm: 'sliding_window', limit, period: '10m', anchor: 'first_request' }),
  express: (limit: number) => ({ algorithm: 'fixed_window', limit, period: '10m', anchor: 'first_request' }),
  go: (burst: number) => ({ algorithm: 'token_bucket', limit: 1, period: '10m', burst }),
};

for (const [target, start] of Object.entries(starters)) {
  test(`${target} runs an export with routes, keys and exemptions, and agrees with the simulation`, async () => {
    const allow = atOnce[target];
    const limits = [
      { ...allow(3), name: 'posts"; }\n# `x`', scope: 'key', routes: ['/users/*/posts', '=/login'] },
      { ...allow(9), scope: 'network', routes: ['/search'], except_routes: ['/search/free'] },
      { ...allow(5), scope: 'ip', routes: ['/files*'], exempt: ['127.0.9.0/24'] },
    ];
    const routes = [
      '/',
      '/users/7/posts/1',
      '/login',
      '/login/help',
      '/search/a',
      '/search/free',
      '/files2',
      '/users/7',
    ];
    const requests = everyRequest(callers, routes, 3);
    const scenario = withRequests(scenarioOf(limits), requests);
    const { text, difference, differences } = exportOf(target, scenario);
    expect(differences).toEqual([]);
    const server = await start(text);
    const responses = await sendInTurn(server.url, requests).finally(server.stop);

    expect(responses.map(({ status }) => status)).toEqual(simulated(scenario).map(({ status }) => status));
    const refusals = responses.filter(({ status }) => status === 429);
    expect(difference).toMatchObject({ same: true, exported: { refused: refusals.length } });
    expect(refusals.length).toBeGreaterThan(40);
    for (const { headers } of refusals) expect(Number(headers['retry-after'])).toBeGreaterThan(0);
  });

  test(`${target} admits a caller that has waited for Retry-After`, async () => {
    const { text } = exportOf(target, scenarioOf([{ algorithm: 'token_bucket', limit: 3, period: '2s', scope: 'ip' }]));
    const server = await start(text);
    try {
      const send = () => requestFrom('127.0.0.2', server.url);
      let refusal: Awaited<ReturnType<typeof send>>;
      while (!refusal)
        refusal = (await Promise.all(Array.from({ length: 30 }, send))).find(({ status }) => status === 429);
      await sleep(1000 * Number(refusal.headers['retry-after']) + 50);
      expect((await send()).status).toBe(200);
    } finally {
      await server.stop();
    }
  });
}

/** The status of a request that is sent byte for byte. */
async function sendRaw(url: string, from: string, line: string, ...headers: string[]) {
  const socket = connect({ host: '127.0.0.1', port: Number(new URL(url).port), localAddress: from });
  socket.write(
    [`${line} HTTP/1.1`, 'Host: api.example.com', ...headers, 'Content-Length: 0', 'Connection: close', '', ''].join(
      '\r\n',
    ),
  );
  return Number((await socket.toArray()).join('').split(' ')[1]);
}

/** A load balancer that connects from 127.9.0.1, and leaves paths as they are. */
const balancerFor = (url: string) => `defaults
  mode http
  timeout connect 30s
  timeout client 30s
  timeout server 30s
listen balancer
  bind :8080
  option forwardfor
  server api ${new URL(url).host} source 127.9.0.1
`;

for (const [target, start] of Object.entries(starters)) {
  test(`${target} tells callers apart behind a proxy, and no spelling escapes a limit`, async () => {
    const allow = atOnce[target];
    const limits = [
      { ...allow(2), scope: 'ip', routes: ['POST /login'] },
      { ...allow(2), plans: ['free'], routes: ['/v1'] },
      { ...allow(3), plans: ['pro'], routes: ['/v1'], refusal: { status: 503 } },
    ].map((limit) => (target === 'nginx' ? { ...limit, refusal: undefined } : limit));
    const plans = [{ name: 'pro', when: { key: { prefix: ['pro_'] } } }, { name: 'free' }];
    const { text, differences } = exportOf(
      target,
      scenarioOf(limits, { plans, caller: { proxies: ['127.9.0.0/16'] } }),
    );
    expect(differences).toEqual([]);
    const server = await start(text);
    const balancer = await startHAProxy(balancerFor(server.url));
    const statuses = async (url: string, requests: string[][]) => {
      const all = [];
      for (const [from, line, ...headers] of requests) all.push(await sendRaw(url, from, line, ...headers));
      return all;
    };
    const behind = (...requests: string[][]) => statuses(balancer.url, requests);
    const [one, two] = ['127.0.0.2', '127.0.0.3'];
    try {
      const login = [one, 'POST /login'];
      expect(await behind(login, login, login, [one, 'GET /login'], [two, 'POST /login'])).toEqual([
        200, 200, 429, 200, 200,
      ]);
      const spellings = [
        '/Login',
        '//login',
        '/%6cogin',
        '/./login',
        '/a/b/../../login',
        '/%2Flogin',
        '/login/',
        '/login?a',
      ];
      expect(await behind(...spellings.map((path) => [one, `POST ${path}`]))).toEqual(spellings.map(() => 429));
      const forged = [...login, 'X-Forwarded-For: 203.0.113.1'];
      expect([...(await behind(forged)), ...(await statuses(server.url, [forged]))]).toEqual([429, 429]);

      const forwarded = ['2001:db8::1', '2001:db8:0:0:1:2:3:4', '2001:db8::5:0:0:1', '2001:db8:0:1::1'];
      const fromIPv6 = forwarded.map((address) => ['127.9.0.2', 'POST /login', `X-Forwarded-For: ${address}`]);
      expect(await statuses(server.url, fromIPv6)).toEqual([200, 200, 429, 200]);

      const withKeys = (...keys: string[]) => [one, 'GET /v1/a', ...keys.map((key) => `Authorization: ${key}`)];
      const keys = ['Bearer a', 'Bearer a', 'bearer  a', 'Bearer b'];
      expect(await behind(...keys.map((key) => withKeys(key)))).toEqual([200, 200, 429, 200]);
      // nginx refuses a second Authorization header by itself.
      expect(await behind(withKeys('Bearer a', 'Bearer c'))).toEqual([target === 'nginx' ? 400 : 429]);
      const pro = withKeys('BEARER pro_a');
      expect(await behind(pro, pro, pro, pro)).toEqual([200, 200, 200, target === 'nginx' ? 429 : 503]);
    } finally {
      await balancer.stop();
      await server.stop();
    }
  });
}

test('Express does not let a caller name its own address, though the app trusts every proxy', async () => {
  const server = await starters.express(
    exportOf('express', scenarioOf([{ ...atOnce.express(1), scope: 'ip' }])).text,
    true,
  );
  const send = (address: string) => sendRaw(server.url, '127.0.0.2', 'GET /', `X-Forwarded-For: ${address}`);
  const statuses = [await send('203.0.113.1'), await send('203.0.113.2')];
  await server.stop();
  expect(statuses).toEqual([200, 429]);
});

for (const target of ['nginx', 'go']) {
  const queueOf = (limit: object) =>
    withRequests(
      scenarioOf([{ algorithm: 'token_bucket', limit: 1, scope: 'ip', ...limit }]),
      Array(5).fill({ ip: '127.0.0.2', route: '/' }),
    );

  test(`${target} serves, holds and refuses the same requests of an exported queue as the simulation`, async () => {
    const scenario = queueOf({ period: '1000s', burst: 2, queue: 1 });
    const expected = simulated(scenario).map(({ status, delay_ms }) => (delay_ms ? 'held' : String(status)));
    expect(expected).toContain('held');
    const server = await starters[target](exportOf(target, scenario).text);
    try {
      const outcomes = expected.map(() => 'held');
      const send = async (i: number) => {
        outcomes[i] = String((await requestFrom('127.0.0.2', server.url)).status);
      };
      // The held request fails when the server stops.
      Promise.allSettled(expected.map((_, i) => send(i)));
      await expect.poll(() => outcomes.toSorted()).toEqual(expected.toSorted());
      // It is still held when the queue has refused a later one.
      expect((await requestFrom('127.0.0.2', server.url)).status).toBe(429);
      expect(outcomes.toSorted()).toEqual(expected.toSorted());
    } finally {
      await server.stop();
    }
  });

  test(`${target} serves every request that an exported queue has room for`, async () => {
    const scenario = queueOf({ period: '200ms', burst: 1, queue: 4 });
    const server = await starters[target](exportOf(target, scenario).text);
    const sent = scenario.clients.map(({ ip }) => requestFrom(ip, server.url));
    const responses = await Promise.all(sent).finally(server.stop);
    expect(responses.map(({ status }) => status)).toEqual(simulated(scenario).map(({ status }) => status));
  });
}

for (const target of ['nginx', 'haproxy']) {
  test(`${target} keeps to an exported limit on requests in flight`, async () => {
    const waiting = [];
    const { text } = exportOf(target, scenarioOf([{ algorithm: 'concurrency', limit: 2, scope: 'ip' }]));
    const server = await starters[target](text, (request, response) =>
      request.url === '/slow' ? waiting.push(response) : response.end(),
    );
    try {
      const slow = [0, 1].map(() => requestFrom('127.0.0.2', `${server.url}/slow`));
      await expect.poll(() => waiting.length).toBe(2);
      expect((await requestFrom('127.0.0.2', server.url)).status).toBe(429);
      expect((await requestFrom('127.0.0.3', server.url)).status).toBe(200);
      for (const response of waiting) response.end();
      await Promise.all(slow);
      await expect.poll(async () => (await requestFrom('127.0.0.2', server.url)).status).toBe(200);
    } finally {
      await server.stop();
    }
  });
}

for (const [gateway, name] of [
  ['nginx', 'office.nginx.conf'],
  ['haproxy', 'office.haproxy.cfg'],
]) {
  test(`${gateway} runs a configuration that no export wrote as its import says`, async () => {
    const config = readFileSync(join('tests/data', name), 'utf8');
    const routes = ['/', '/api/a', '/api/public/a', '/api/v2/export', '/login', '/health', '/apiary'];
    const requests = everyRequest(callers, routes, 3);
    const server = await starters[gateway](config);
    const responses = await sendInTurn(server.url, requests).finally(server.stop);

    const attempts = simulated(withRequests(JSON.parse(ratescope(['import', '-'], config)), requests));
    expect(responses.map(({ status }) => status)).toEqual(attempts.map(({ status }) => status));
    expect(new Set(attempts.map(({ refused_by }) => refused_by)).size).toBeGreaterThan(2);
  });
}
