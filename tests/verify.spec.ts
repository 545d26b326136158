import { resolve } from 'node:path';
import { expect } from '@playwright/test';
import { launchFirefox } from './support/firefox.ts';
import { startLimitedApi } from './support/limited-api.ts';
import { expectAccessiblePanel, panelOf, test } from './support/panel.ts';

const policy = `version: 1
servers:
  - caller: { key: { header: X-Tenant } }
    plans: [{ name: pro, when: { key: { prefix: pro_ } } }, { name: free }]
    limits: [{ routes: [/api], algorithm: fixed_window, limit: 10, period: 1h }]`;
const calls = `getEach(6, '/api/items/#', { headers: { 'X-Tenant': 'pro_s3cret' } })`;
const limits = { limit: 5, windowMs: 3_600_000, legacyHeaders: false, standardHeaders: false };
const early = 'Documented as 10 per 1 h, refused after 5. Others may share this budget';

test('the panel takes a policy, marks what it does not explain, and remembers it for the site', async ({
  session,
  visit,
}) => {
  const first = await visit(limits);
  const { panel, rows, pane, button } = await panelOf(session);
  const field = panel.getByLabel('Paste a scenario');
  await button('Policy').click();
  await field.fill('version: 1\nservers: 3');
  await button('Use this policy').click();
  await expect(panel.getByRole('alert')).toContainText('That is no policy');
  await expect(field).toHaveValue(/servers: 3/);

  await session.app.route('**/docs/', (route) =>
    route.fulfill({ body: '<rate-scope src="limits.yaml"></rate-scope>' }),
  );
  await session.app.route('**/docs/limits.yaml', (route) => route.fulfill({ body: policy }));
  await field.fill(new URL('/docs/', first.url).href);
  await button('Use this policy').click();
  await expect(button('Remove policy')).toBeVisible();
  await session.app.evaluate(calls);
  await expect(panel.getByText(early)).toBeVisible();
  await expect(rows.filter({ hasText: 'unexplained' })).toHaveText([/429.*pro/s]);
  await button('Show the first').click();
  await expect(pane).toContainText('It meets the limit of 10 per 1 h for each key.');
  await expectAccessiblePanel(session, panel);
  await session.devtools.screenshot({ path: test.info().outputPath('panel.png') });

  await visit();
  await expect(button('Remove policy')).toBeHidden();
  await session.app.goto(first.url);
  await button('Remove policy').click();
  await expect(button('Remove policy')).toBeHidden();
});

test('the panel compares with a policy in Firefox', async () => {
  const api = await startLimitedApi(limits);
  const firefox = await launchFirefox(resolve('dist/ratescope-firefox.zip'));
  const press = (name: string) => expect.poll(() => firefox.press(name)).toBe(true);
  const texts = (selector: string) => () =>
    firefox.inPanel(`return all('${selector}').map((element) => element.textContent.replace(/\\s+/g, ' ')).join()`);
  try {
    await firefox.goto(api.url);
    await expect.poll(firefox.openDevTools).toEqual(['Rate limits']);
    await firefox.showPanel();
    await press('Policy');
    await expect.poll(texts('form')).toContain('Paste a scenario');
    await firefox.inPanel(`all('#policy')[0].value = ${JSON.stringify(policy)}`);
    await press('Use this policy');
    await expect.poll(texts('.notice')).toContain('Remove policy');
    await firefox.inPage(`await window.eval(${JSON.stringify(calls)})`);
    await expect.poll(texts('.notice')).toContain(early);
    await expect.poll(texts('[data-outcome=refused]')).toMatch(/pro.*unexplained/);
  } finally {
    await firefox.close();
    api.stop();
  }
});
