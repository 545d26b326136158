import { readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { decodeShare } from '../web/share.ts';
import { dropping } from './support/flows.ts';
import { button } from './support/playground.ts';
import { expect, expectAccessible, test } from './support/site.ts';

const limit = { algorithm: 'fixed_window', limit: 5, period: '1m' };

async function openDialog(page: Page, limits: object[]) {
  await page.goto('/');
  await page.evaluate(dropping('policy.json', JSON.stringify({ version: 1, name: 'Hush API', servers: [{ limits }] })));
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Hush API');
  await button(page, 'Embed…').click();
  await expect(page.getByRole('dialog')).toBeVisible();
}

/** All that the three codes hold, with their packed parts unpacked. */
async function codes(page: Page) {
  const written = await Promise.all(
    ['Element', 'Iframe', 'Image'].map((tier) => page.getByLabel(`${tier} code`).inputValue()),
  );
  const packed = [...written.join(' ').matchAll(/(?:share|choices)="?([\w.-]+)/g)];
  return [...written, ...(await Promise.all(packed.map(([, text]) => decodeShare(text))))].join(' ');
}

test('the embed code holds only what a docs page would, until the user asks for all', async ({ page }) => {
  await openDialog(page, [
    { ...limit, routes: ['/v1'], exempt: ['172.31.9.9'] },
    { ...limit, limit: 7, routes: ['/v1/search'] },
    { ...limit, limit: 2, routes: ['/internal/hushed'] },
  ]);
  expect(await codes(page)).toContain('/v1/search');
  await expect(page.getByRole('dialog')).toContainText('These routes will be public: /v1, /v1/search.');
  expect(await codes(page)).not.toMatch(/hush|172\.31/i);
  await expectAccessible(page);
  const saving = page.waitForEvent('download');
  await button(page, 'Save figure.svg').click();
  expect(readFileSync(await (await saving).path(), 'utf8')).not.toMatch(/hush|172\.31/i);
  const frame = /src="([^"]+)"/.exec(await page.getByLabel('Iframe code').inputValue())[1].replaceAll('&amp;', '&');

  await page.getByLabel('Embed the whole scenario').check();
  await expect(page.getByRole('dialog')).toContainText('Anyone can read the whole scenario');
  expect(await codes(page)).toContain('/internal/hushed');
  await button(page, 'Close').click();
  await button(page, 'Embed…').click();
  await expect(page.getByLabel('Embed the whole scenario')).not.toBeChecked();

  await page.goto(frame);
  await expect(page.getByRole('combobox', { name: 'Route' })).toContainText('/v1/search');
});

test('a policy with nothing to publish gives no code unasked', async ({ page }) => {
  await openDialog(page, [{ ...limit, routes: ['/internal/hushed'] }]);
  await expect(page.getByRole('dialog')).toContainText('No limit is left to publish');
  await expect(page.getByLabel('Element code')).toHaveCount(0);
});

test('a scenario with nothing to withhold is embedded whole', async ({ page }) => {
  await openDialog(page, [{ ...limit, routes: ['/v1'] }]);
  expect(await codes(page)).toContain('Hush API');
  await expect(page.getByLabel('Embed the whole scenario')).toHaveCount(0);
});
