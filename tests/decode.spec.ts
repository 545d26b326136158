import type { Page } from '@playwright/test';
import { expect, expectAccessible, expectFitsPhone, test } from './support/site.ts';

const paste = (page: Page, text: string) => page.getByRole('textbox', { name: 'Response' }).fill(text);
const verdict = (page: Page) => page.locator('.verdict');

test.beforeEach(async ({ page }) => {
  await page.goto('/decode/');
  await expect(verdict(page)).toContainText('Wait 12 s');
});

test('opens on an example, with the next request apart from the full bucket', async ({ page }) => {
  await expect(verdict(page)).toContainText('Next request allowed in 12 s');
  await expect(verdict(page)).toContainText('Full again in 2 min');
  await expect(page.getByRole('definition').filter({ hasText: 'epoch seconds' })).toBeVisible();
  await expectAccessible(page);
  await expectFitsPhone(page);
});

test('every example can be reached by keyboard, and is accessible', async ({ page }) => {
  await page.getByRole('button', { name: 'Token bucket' }).focus();
  for (const answer of ['Wait 1 min', 'Out of credit', 'shared quota', 'Quota spent', 'Out of credit', 'Wait 2 min']) {
    await page.keyboard.press('Tab');
    await page.keyboard.press('Enter');
    await expect(verdict(page)).toContainText(answer);
  }
  await expect(page.getByRole('list', { name: 'Findings' })).toContainText('refusal-in-success');
  await expectAccessible(page);
});

test('a paste replaces the example', async ({ page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await page.evaluate(() => navigator.clipboard.writeText('Retry-After: 7'));
  const box = page.getByRole('textbox', { name: 'Response' });
  await box.click();
  await page.keyboard.press('ControlOrMeta+V');
  await expect(box).toHaveValue('Retry-After: 7');
  await expect(verdict(page)).toContainText('Wait 7 s');
});

test('names the clock that it assumed, and takes another', async ({ page }) => {
  await paste(page, 'HTTP/1.1 429\nX-RateLimit-Remaining: 0\nX-RateLimit-Reset: 1600000040');
  await expect(page.getByText('assumed to have arrived just now')).toBeVisible();
  const arrived = page.getByLabel('Arrived at');
  await arrived.fill('yesterday');
  await arrived.press('Enter');
  await expect(page.getByRole('alert')).toContainText('“yesterday” is not a date');
  await arrived.fill('2020-09-13 14:26:40 +02:00');
  await arrived.press('Enter');
  await expect(verdict(page)).toContainText('The wait of 40 s is over');
  await expect(verdict(page)).not.toContainText('allowed in');
});

test('offers the next step that fits the answer', async ({ page }) => {
  const next = page.getByRole('navigation', { name: 'Next' });
  await expect(next).toContainText('See what spent the limit');
  await paste(page, 'HTTP/1.1 429\n\n{"error":"Billing limit reached"}');
  await expect(next.getByRole('link')).toHaveText(['Check your retries']);
  await next.getByRole('link').click();
  await expect(page).toHaveURL(/traffic/);
});

test('never shows, copies or links a credential, and keeps markup as text', async ({ page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  const address = page.url();
  await paste(
    page,
    'curl "https://a.test/?key=s3cr3t1" -H "Authorization: Bearer s3cr3t2"\nHTTP/1.1 429\nSet-Cookie: a=s3cr3t3\n' +
      'Retry-After: 9\nX-RateLimit-Scope: <img src=x>\n\n{"error":"rate limit for api_key=s3cr3t4"}',
  );
  await expect(verdict(page)).toContainText('Wait 9 s');
  await expect(page.getByRole('term').filter({ hasText: '<img src=x>' })).toBeVisible();
  await expect(page.locator('rs-response')).not.toContainText('s3cr3t');
  await page.getByRole('button', { name: 'Copy as redacted text' }).click();
  await expect(page.getByText('Copied')).toBeVisible();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toContain('Retry-After: 9');
  expect(copied).not.toContain('s3cr3t');
  expect(page.url()).toBe(address);
});

test("masks the request's own key where the response repeats it", async ({ page, context }) => {
  await context.grantPermissions(['clipboard-read', 'clipboard-write']);
  await paste(
    page,
    '> GET /v1 HTTP/1.1\n> Authorization: Bearer plainword77\n>\n< HTTP/1.1 429\n< Retry-After: 9\n' +
      '< X-RateLimit-Scope: PLAINWORD77\n<\n{"message":"Rate limit exceeded for plainword77"}',
  );
  await expect(verdict(page)).toContainText('Wait 9 s');
  await expect(page.locator('rs-response')).not.toContainText(/plainword/i);
  await page.getByRole('button', { name: 'Copy as redacted text' }).click();
  await expect(page.getByText('Copied')).toBeVisible();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  expect(copied).toContain('exceeded for REDACTED');
  expect(copied).not.toMatch(/plainword/i);
});

test('says when nothing is recognisable, and keeps the text', async ({ page }) => {
  await paste(page, 'Dear team, lunch is at noon.');
  await expect(page.getByRole('alert')).toContainText('HTTP/1.1 429 Too Many Requests');
  await expect(verdict(page)).toHaveCount(0);
  await expect(page.getByRole('textbox', { name: 'Response' })).toHaveValue('Dear team, lunch is at noon.');
  await expectAccessible(page);
});

test('opens a UTF-16 file, and refuses a large one without losing the paste', async ({ page }) => {
  const open = (buffer: Buffer) =>
    page.locator('[type=file]').setInputFiles({ name: 'out.txt', mimeType: 'text/plain', buffer });
  await open(Buffer.from('\ufeffHTTP/1.1 429\r\nRetry-After: \u200f\u06f3\u06f4\r\n', 'utf16le'));
  await expect(verdict(page)).toContainText('Wait 34 s');
  await open(Buffer.alloc(3_000_000, 'a'));
  await expect(page.getByRole('alert')).toContainText('over 1 MB');
  await expect(verdict(page)).toContainText('Wait 34 s');
});

test('keeps headers left to right on a right-to-left page', async ({ page }) => {
  await page.evaluate(() => document.documentElement.setAttribute('dir', 'rtl'));
  await expect(verdict(page)).toHaveCSS('direction', 'rtl');
  await expect(page.locator('dt code').first()).toHaveCSS('direction', 'ltr');
});
