import AxeBuilder from '@axe-core/playwright';
import type { Locator, Page } from '@playwright/test';
import { decodeShare } from '../web/share.ts';
import { button, openFile } from './support/playground.ts';
import { expect, test } from './support/site.ts';

const table = (page: Page) => page.locator('rs-table-view');
const row = (page: Page, route: string) =>
  table(page)
    .getByRole('row')
    .filter({ has: page.getByRole('rowheader', { name: route }) });
const cells = (page: Page, route: string) => row(page, route).getByRole('button');

/** Moves the focus with Tab alone: forwards to what is drawn after it, and otherwise back. */
async function tabTo(page: Page, target: Locator) {
  for (let presses = 0; presses < 60; presses++) {
    const key = await target.evaluate((element) => {
      let focused = document.activeElement;
      while (focused?.shadowRoot?.activeElement) focused = focused.shadowRoot.activeElement;
      if (focused === element) return '';
      const [to, from] = [element.getBoundingClientRect(), focused.getBoundingClientRect()];
      const isAfter = Math.abs(to.top - from.top) < 12 ? to.left > from.left : to.top > from.top;
      return isAfter ? 'Tab' : 'Shift+Tab';
    });
    if (!key) return;
    await page.keyboard.press(key);
  }
  throw new Error(`The keyboard does not reach ${target}`);
}

async function press(page: Page, name: string) {
  await tabTo(page, button(page, name));
  await page.keyboard.press('Enter');
}

/** Opens a tool, and types into its fields. A list takes the start of an option's name. */
async function fillIn(page: Page, tool: string, fields: Record<string, string>) {
  await press(page, tool);
  const form = page.locator('.tool form');
  for (const [name, text] of Object.entries(fields)) {
    await tabTo(page, form.locator(`[name="${name}"]`));
    await page.keyboard.type(text);
  }
  await tabTo(page, form.locator('.primary'));
  await page.keyboard.press('Enter');
  await expect(form).toBeHidden();
}

test('a three-plan policy is built in the table by keyboard alone, and shared', async ({ page }) => {
  await page.goto('/');
  await openFile(page, Buffer.from('version: 1\nservers:\n  - limits: []\n'));
  await expect(page.getByRole('heading', { name: 'Your scenario' })).toBeVisible();
  await button(page, 'Add plans and routes…').press('Enter');
  await fillIn(page, 'Keys and proxies', { place: 'the h', name: 'X-API-Key', proxies: '10.0.0.0/8' });
  await fillIn(page, 'Add a plan', { name: 'anonymous', rule: 'every' });
  await fillIn(page, 'Add a plan', { name: 'free', rule: 'any' });
  await fillIn(page, 'Add a plan', { name: 'pro', texts: 'pro_' });
  const add = 'Add a route or a limit';
  await fillIn(page, add, { plans: 'pro', limit: '6,000', period: '10m', except: '/readyz' });
  await fillIn(page, add, { plans: 'anon', limit: '30', period: '1m', scope: 'add' });
  await fillIn(page, add, { routes: 'POST /login', limit: '5', period: '1m', algorithm: 'Fixed', scope: 'add' });

  await expect(table(page).getByRole('columnheader')).toHaveText(['Route', 'pro', 'free', 'anonymous']);
  await expect(cells(page, '/readyz')).toContainText(['not limited', 'not limited', '30 per 1 min']);
  await expect(cells(page, 'Other paths')).toContainText(['6,000 per 10 min', 'not limited', '30 per 1 min']);
  await expect(cells(page, 'POST /login').nth(1)).toContainText('5 per 1 min for each address');

  await expect.poll(() => decodeShare(page.url()).catch(() => '')).toContain('/login');
  const shared = JSON.parse(await decodeShare(page.url()));
  expect(shared.servers[0].caller).toEqual({ key: { header: 'X-API-Key' }, proxies: ['10.0.0.0/8'] });
});

test('a cell shows its caller’s figure and is edited there, and a request is explained', async ({ page }) => {
  await page.goto('/#preset=three-plans');
  await cells(page, 'POST /login').nth(1).click();
  const panel = table(page).locator('.panel');
  await panel.getByRole('button', { name: '5 per 1 min for each address' }).click();
  await expect(panel.locator('rs-player')).toContainText('refused');
  const limit = page.getByRole('form', { name: 'This limit' }).locator('[name=limit]');
  await expect(limit).toHaveValue('5');
  await limit.fill('many');
  await limit.press('Enter');
  await expect(page.getByRole('alert')).toContainText('Limit is "many"');
  await limit.fill('7');
  await limit.press('Enter');
  await expect(cells(page, 'POST /login')).toContainText(['7 per 1 min', '7 per 1 min', '7 per 1 min']);

  await button(page, 'Try a request').click();
  await page.keyboard.type("curl -d a=1 https://api.test//Login -H 'X-API-Key: pro_hunter2'");
  const answer = page.locator('rs-request-box').getByRole('status');
  await expect(answer).toContainText(
    'This request meets 2 limits. It is on the plan pro, because the key matches pro_*.',
  );
  await expect(answer).toContainText('the path matches /login and the method is POST');
  await expect(answer).not.toContainText('hunter2');
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);
});

test('a link holds no listed key, and a pattern runs', async ({ page }) => {
  const policy = `version: 1
servers:
  - plans: [{ name: partner, when: { key: sk-hunter2 } }]
    limits: [{ plans: partner, when: { path: { pattern: "^/v[12]/" } }, algorithm: gcra, limit: 5, period: 1s }]`;
  await page.goto('/');
  await openFile(page, Buffer.from(policy));
  await expect(cells(page, '^/v[12]/')).toContainText(['5 per 1 s', 'not limited']);
  await expect(page.locator('rs-player[wide]')).toContainText('refused');
  await expect.poll(() => decodeShare(page.url()).catch(() => '')).toContain('hidden:');
  expect(await decodeShare(page.url())).not.toContain('hunter2');
});

test('the embed shows the table, for a reader’s choice of plan and in their language', async ({ page }) => {
  await page.goto('/embed.html#preset=three-plans&view=table&plan=free&lang=it');
  await expect(table(page).getByRole('columnheader')).toHaveText(['Percorso', 'free']);
  await table(page).getByRole('combobox').selectOption('pro');
  await expect(cells(page, 'Altri percorsi')).toContainText(['600']);
  await cells(page, 'Altri percorsi').click();
  await expect(table(page).locator('rs-player svg').first()).toBeVisible();
});
