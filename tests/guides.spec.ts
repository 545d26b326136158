import { coreHasDrawn } from './support/playground.ts';
import { expect, expectAccessible, expectFitsPhone, test } from './support/site.ts';

const guides = [
  'three-plans',
  'bucket-vs-window',
  'bucket-api',
  'minute-and-day-api',
  'daily-quota-api',
  'tiered-api',
  'nginx-burst',
  'replicas',
];

for (const preset of guides) {
  test(`the ${preset} guide runs its figures and opens in the playground`, async ({ page }) => {
    await page.goto('/guide/index.html');
    await page.locator(`a[href^="${preset}/"]`).press('Enter');
    await coreHasDrawn(page);
    expect(await page.locator('rs-player').count()).toBeGreaterThanOrEqual(3);
    for (const sentences of await page.locator('.sentences').allTextContents())
      expect(sentences).toMatch(/\d jobs? done/);
    await expect(page.getByRole('heading', { level: 2 }).last()).toHaveText(/^What (a client should do|to )/);
    await expectFitsPhone(page);
    await expectAccessible(page);
    await page.getByRole('link', { name: 'Open in the playground' }).press('Enter');
    await expect(page.getByLabel('Start from a preset')).toHaveValue(preset);
  });
}

test('a figure’s sentence follows its slider, and its link carries the change', async ({ page }) => {
  await page.goto('/guide/daily-quota-api/index.html');
  const figure = page.locator('rs-player').last();
  await expect(figure).toContainText('cheaper only past');
  await figure.getByLabel(/Jobs a second.*exact/).fill('0.3');
  await expect(figure).toContainText('flat plan is cheaper, as it is past 500,000');
  await figure.getByLabel(/Jobs a second.*exact/).fill('5');
  await expect(figure).toContainText('€1,288.50 a month');
  await figure.getByRole('link').click();
  await expect(page.locator('rs-home-page [data-server]')).toContainText('flat plan is cheaper, as it is past');
});

test('the guides’ index passes axe', async ({ page }) => {
  await page.goto('/guide/index.html');
  await expect(page.getByRole('heading', { level: 2 })).toHaveCount(guides.length);
  await expectAccessible(page);
});
