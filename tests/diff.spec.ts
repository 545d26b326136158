import { readFileSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { ratescope } from './support/command.ts';
import { expect, expectAccessible, expectFitsPhone, test } from './support/site.ts';

const config = (free: number) => `http {
  map $http_x_api_key $plan { "" anonymous; ~^pro_ pro; default free; }
  map $plan $free { free $http_x_api_key; default ""; }
  map $plan $pro { pro $http_x_api_key; default ""; }
  limit_req_zone $free zone=free:1m rate=1r/m;
  limit_req_zone $pro zone=pro:1m rate=10r/m;
  server { location / { limit_req zone=free burst=${free - 1} nodelay; limit_req zone=pro burst=49 nodelay; } }
}`;

const lines = (count: number, key: string, plan: string) =>
  `${JSON.stringify({ time: '2026-03-02T14:00:00.5Z', ip: '192.0.2.1', path: '/<img src=x>', status: 200, token: key, plan })}\n`.repeat(
    count,
  );
const log =
  lines(20, 'free_0123456789', 'free') + lines(8, 'free_abcdefghij', 'free') + lines(40, 'pro_0123456789ab', 'pro');
const file = (name: string, contents: string | Buffer) => ({ name, mimeType: '', buffer: Buffer.from(contents) });

test('the page compares two configurations on a log, and an edited cell changes who is hit', async ({ page }) => {
  await page.goto('/diff/index.html');
  const answer = page.getByRole('region', { name: 'Answer' });
  await page.locator('input[name=log]').setInputFiles(file('access.log.gz', gzipSync(log)));
  await page.locator('input[name=before]').setInputFiles(file('old.conf', config(20)));
  await page.locator('input[name=after]').setInputFiles(file('new.conf', config(10)));
  await expect(answer).toContainText('Cannot tell what the change does');
  await expect(answer).toContainText('Log $http_x_api_key');
  await page.getByLabel('Fields that a policy needs').fill('X-API-Key=token');
  await page.keyboard.press('Enter');

  const paths = [20, 10].map((free) => test.info().outputPath(`${free}.conf`));
  for (const [i, free] of [20, 10].entries()) writeFileSync(paths[i], config(free));
  const command = (flag: string) => ratescope(['diff', flag, '--field', 'X-API-Key=token', ...paths, '-'], log);
  await expect(answer).toContainText(JSON.parse(command('--json')).impact.summary[0].message);
  const hit = page.getByRole('region', { name: 'Callers that are newly hit' }).getByRole('rowheader');
  await expect(hit).toHaveText(['fre…789']);
  const saved = page.waitForEvent('download');
  await page.getByRole('button', { name: 'as CSV' }).click();
  expect(readFileSync(await (await saved).path(), 'utf8')).toBe(command('--csv'));
  await expectAccessible(page);

  await page
    .locator('rs-policy-table')
    .getByRole('button', { name: /burst 50/ })
    .click();
  await page.getByLabel('Burst').fill('15');
  await page.keyboard.press('Enter');
  await expect(hit).toHaveText(['pro_…89ab', 'fre…789']);
  await expect(page.getByRole('region', { name: 'Changes' })).toContainText('burst 15');

  await page.locator('input[name=after]').setInputFiles(file('broken.json', '{'));
  await expect(page.getByRole('alert')).toContainText('broken.json');
  await expect(hit).toHaveCount(2);
  await page.getByRole('button', { name: 'Undo the edits' }).click();
  await expect(hit).toHaveCount(1);
  await page.getByRole('button', { name: 'Swap the two' }).click();
  await expect(answer).toContainText('newly refuses none of 68 requests');
  await expectFitsPhone(page);
});

test('the Tune page gives each plan a limit, and exports them as one policy', async ({ page }) => {
  await page.goto('/tune/index.html');
  await page.locator('input[name=log]').setInputFiles(file('access.log', log));
  await page.getByText('Callers, routes and format').click();
  await page.getByLabel('A caller is').fill('token');
  await page.getByLabel('A limit for each').fill('plan');
  await page.keyboard.press('Enter');
  const { groups } = JSON.parse(ratescope(['tune', '--json', '--by', 'token', '--group', 'plan', '-'], log));
  const table = page.getByRole('region', { name: 'A limit for each group' });
  await expect(table.getByRole('rowheader')).toHaveText(['pro', 'free']);
  await expect(table).toContainText(groups[0].candidates[0].terms.message);
  await expectAccessible(page);
  await page.getByRole('button', { name: 'Export one policy' }).click();
  await expect(page.getByRole('dialog').getByRole('textbox').last()).toHaveValue(/burst=49[\s\S]*burst=29/);
});

test('a scenario with several servers leads to the field that chooses one', async ({ page }) => {
  const server = (limit: number) => ({ limits: [{ algorithm: 'fixed_window', limit, period: '1m' }] });
  const scenario = (...limits: number[]) => JSON.stringify({ version: 1, servers: limits.map(server) });
  await page.goto('/diff/index.html');
  await page.locator('input[name=before]').setInputFiles(file('two.json', scenario(5, 9)));
  await expect(page.getByRole('alert')).toContainText('Use the Server field below');
  await page.locator('input[name=server]').fill('2');
  await page.keyboard.press('Enter');
  await expect(page.locator('rs-policy-table')).toContainText('9 per 1 min');
});
