import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import { type Browser, expect, test } from '@playwright/test';
import express from 'express';
import { rateLimit } from 'express-rate-limit';

// The check that docs/traffic.md describes: Playwright's own HAR of a page that calls a real limiter.

async function inspectRecording(browser: Browser, obeys: boolean) {
  const app = express();
  app.get('/', (_, response) => response.send('<title>App</title>'));
  app.get('/items/:id', rateLimit({ limit: 3, windowMs: obeys ? 3000 : 600_000 }), (_, response) => response.json({}));
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  const path = test.info().outputPath('test.har');
  const context = await browser.newContext({ recordHar: { path } });
  const page = await context.newPage();
  await page.goto(`http://127.0.0.1:${(server.address() as AddressInfo).port}/`);
  await page.evaluate(async (obeys) => {
    const job = async (id: number) => {
      for (let tries = 0; tries < 3; tries++) {
        const response = await fetch(`/items/${id}`, { headers: { authorization: 'Bearer planted-secret' } });
        await response.text();
        if (response.ok) return;
        const wait = obeys ? 1000 * (Number(response.headers.get('retry-after')) + 0.5 + id / 5) : 500;
        await new Promise((resume) => setTimeout(resume, wait));
      }
    };
    await Promise.all([1, 2, 3, 4, 5].map(job));
  }, obeys);
  await context.close();
  server.close();
  const args = ['inspect', '--json', '--fail-on', 'retry-too-early,tight-loop', path];
  const { status, stdout } = spawnSync('dist/ratescope', args, { encoding: 'utf8' });
  expect(stdout).not.toContain('planted-secret');
  return { status, report: JSON.parse(stdout) };
}

test('--fail-on fails an app that retries too early', async ({ browser }) => {
  const { status, report } = await inspectRecording(browser, false);
  expect(report.budgets).toMatchObject([{ requests: 9, refused: 6, limit: 3 }]);
  expect(report.findings[0]).toMatchObject({ code: 'retry-too-early', count: 4 });
  expect(status).toBe(1);
});

test('--fail-on passes an app that obeys Retry-After', async ({ browser }) => {
  const { status, report } = await inspectRecording(browser, true);
  expect(report.budgets).toMatchObject([{ requests: 5 + report.refused, limit: 3 }]);
  expect(status).toBe(0);
});
