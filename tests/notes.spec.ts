import type { Page } from '@playwright/test';
import { decodeShare } from '../web/share.ts';
import { button, coreHasDrawn, openFile, saved } from './support/playground.ts';
import { expect, test } from './support/site.ts';

const capacity = (page: Page) => page.getByLabel("Bucket's capacity, exact value");
const linked = (page: Page) => decodeShare(new URL(page.url()).hash).then(JSON.parse, () => undefined);
const savedScenario = async (page: Page) => JSON.parse(await saved(page, 'Save the scenario (JSON)'));

test('an import’s explanation is neither shown nor shared once its limits are edited', async ({ page }) => {
  await page.goto('/');
  const zone = 'limit_req_zone $binary_remote_addr zone=api:10m rate=5r/s;';
  await openFile(page, Buffer.from(`${zone}\nlimit_req zone=api burst=20 nodelay;`));
  const claim = page.getByText(/may send 21 requests at once/).first();
  await expect(claim).toBeVisible();
  await button(page, 'Send a request').click();
  await expect.poll(async () => JSON.stringify(await linked(page))).toMatch(/21 requests at once.*by hand/);
  await expect(claim).toBeVisible();

  await capacity(page).fill('7');
  await expect(claim).toBeHidden();
  await expect.poll(async () => (await linked(page))?.servers[0].limits[0].burst).toBe(7);
  expect((await linked(page)).notes).toBeUndefined();
  await page.reload();
  await coreHasDrawn(page);
  expect((await savedScenario(page)).notes).toBeUndefined();
  await button(page, 'Embed…').click();
  const [, share] = /share="([^"]+)"/.exec(await page.getByLabel('Element code').inputValue());
  expect(await decodeShare(share)).not.toContain('21 requests');
  await button(page, 'Close').click();

  await capacity(page).fill('21');
  await expect(claim).toBeVisible();
});

test('an edit removes a preset’s note, and dates one that may be the user’s own', async ({ page }) => {
  await page.goto('/#preset=bucket-api');
  const claim = page.getByText(/a capacity of 10 and one token a second/);
  await expect(claim).toBeVisible();
  await capacity(page).fill('30');
  await expect(claim).toBeHidden();
  await expect(page.getByRole('heading', { level: 1 })).toHaveText('Search API: a token bucket per key (edited)');
  const edited = await savedScenario(page);
  expect(edited.notes).toBeUndefined();

  await openFile(page, Buffer.from(JSON.stringify({ ...edited, name: 'Mine', notes: ['We allow 30 at once.'] })));
  await expect(page.getByText('We allow 30 at once.', { exact: true })).toBeVisible();
  await capacity(page).fill('40');
  await expect(page.getByText('Before an edit: We allow 30 at once.')).toBeVisible();
  await button(page, 'Forms').click();
  await button(page, 'Sliders').click();
  await capacity(page).fill('50');
  expect(await savedScenario(page)).toMatchObject({ name: 'Mine', notes: ['Before an edit: We allow 30 at once.'] });
});
