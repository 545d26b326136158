import { writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import type { Page } from '@playwright/test';
import { abuser, accessLog, pageLoad, user } from './support/access-log.ts';
import { ratescope } from './support/command.ts';
import { requestFrom, startNginx } from './support/gateways.ts';
import { expect, expectAccessible, expectFitsPhone, test } from './support/site.ts';

const log = accessLog('<img src=x onerror=alert(1)>');
const tuned = (args: string[], input = log) => JSON.parse(ratescope(['tune', '--json', ...args, '-'], input));
const exported = () => ratescope(['export', '--to', 'nginx', '-'], ratescope(['tune', '--scenario', '-'], log));

test('real nginx, set to the recommendation, refuses the abuser and not the user', async () => {
  const config = exported();
  const nginx = await startNginx(config);
  try {
    const refusals = async (address: string, count: number) => {
      let refused = 0;
      for (let sent = 0; sent < count; sent++) if ((await requestFrom(address, nginx.url)).status !== 200) refused++;
      return refused;
    };
    const refused = await refusals(abuser, 100);
    expect(refused).toBeGreaterThan(70);
    expect(await refusals(user, pageLoad)).toBe(0);

    const path = test.info().outputPath('nginx.conf');
    writeFileSync(path, config);
    await expect.poll(() => tuned(['--try', path], nginx.accessLog()).requests).toBe(100 + pageLoad);
    const { tried, warnings } = tuned(['--try', path], nginx.accessLog());
    expect(tried[0].hit).toMatchObject([{ caller: abuser, refused }]);
    expect(warnings.map(({ code }) => code)).toContain('tune.warn.refusals');
  } finally {
    await nginx.stop();
  }
});

const file = (name: string, contents: string | Buffer) => ({ name, mimeType: '', buffer: Buffer.from(contents) });
const open = (page: Page, ...files) => page.locator('input[name=log]').setInputFiles(files);
const answerOf = (page: Page) => page.getByRole('region', { name: 'Recommendation' });
const hitsOf = (page: Page) => page.getByRole('region', { name: 'Callers that are hit' }).getByRole('rowheader');

test('the page answers as the command does, and the limit can be moved, exported and replayed', async ({ page }) => {
  const requests = [];
  page.context().on('request', (request) => requests.push(request.method()));
  await page.goto('/tune/index.html');
  const lines = log.split(/(?<=\n)/);
  const [a, b, c] = [lines.slice(0, 9000), lines.slice(9000, 20000), lines.slice(20000)].map((part) => part.join(''));
  const [joined, utf16] = [Buffer.concat([gzipSync(a), gzipSync(b)]), Buffer.from(`\ufeff${c}`, 'utf16le')];
  await open(page, file('access.log.2.gz', joined), file('access.log.1', utf16), file('access.log', ''));
  const { answer } = tuned([]);
  await expect(answerOf(page)).toContainText(answer[0].message);
  await expect(hitsOf(page)).toHaveText([`${abuser} abuser`]);
  await expect(page.getByRole('cell', { name: '<img src=x onerror=alert(1)>' })).toBeVisible();
  await expect(page.getByRole('cell', { name: 'GET /items/:id', exact: true })).toBeVisible();
  await expectAccessible(page);

  await page.getByRole('button', { name: 'Export the configuration' }).click();
  await expect(page.getByRole('dialog').getByRole('textbox')).toHaveValue(exported());
  await page.keyboard.press('Escape');

  const line = page.locator('rs-caller-picture [role=img] .limit');
  const before = await line.getAttribute('d');
  for (let step = 0; step < 4; step++) await page.getByRole('slider', { name: 'Burst' }).press('ArrowLeft');
  const [moved] = tuned(['--try', '5/min burst 10']).tried;
  await expect(page.getByRole('region', { name: 'Your limit' })).toContainText(moved.summary[0].message);
  await expect(hitsOf(page)).toHaveCount(10);
  await expect(line).not.toHaveAttribute('d', before);
  await page.getByRole('button', { name: 'Show 6 more' }).click();

  const opened = page.context().waitForEvent('page');
  await page.getByRole('button', { name: `Open in playground: ${user}` }).click();
  await expect((await opened).getByText(/180 (jobs )?(were )?lost/).first()).toBeVisible();
  await expectFitsPhone(page);
  expect(new Set(requests)).toEqual(new Set(['GET']));
});

test('marks, a share, a route and a gateway’s file change the answer, and bad ones lose nothing', async ({ page }) => {
  await page.goto('/tune/index.html');
  await open(page, file('access.log', log));
  await page
    .getByRole('button', { name: `Good: ${abuser}` })
    .first()
    .click();
  await expect(answerOf(page)).toContainText(tuned(['--keep', abuser]).answer[0].message);
  await expect(hitsOf(page)).toHaveCount(0);
  await page.getByRole('button', { name: `Good: ${abuser}` }).click();
  await page.getByRole('combobox', { name: 'Caller', exact: true }).fill(user);
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: `Bad: ${user}` }).click();
  await expect(answerOf(page)).toContainText('2 abusers');

  await page.getByLabel('refuse at most').fill('lots');
  await page.keyboard.press('Enter');
  await expect(page.getByRole('alert')).toContainText('"lots" is not a share');
  await page.getByLabel('refuse at most').fill('20%');
  await page.keyboard.press('Enter');
  await expect(answerOf(page)).toContainText(
    tuned(['--stop', `${abuser},${user}`, '--max-refused', '20%']).answer[0].message,
  );

  const config =
    'limit_req_zone $binary_remote_addr zone=a:1m rate=1r/s;\nserver { location / { limit_req zone=a burst=20; } }';
  await page.locator('input[name=gateway]').setInputFiles(file('nginx.conf', config));
  await expect(page.getByRole('region', { name: 'Your limit' })).toContainText(
    'It delays 14,850 requests, by up to 11 s.',
  );
  await page.locator('input[name=gateway]').setInputFiles(file('broken.json', '{'));
  await expect(page.getByRole('alert')).toContainText('broken.json');
  await page.getByRole('button', { name: 'Back to the recommendation' }).click();

  await open(page, file('app.log', 'method=GET path=/ status=200 ip=192.0.2.1\n'));
  await expect(page.getByRole('alert')).toContainText('app.log: These logfmt lines have no time');
  await open(page, file('cut.gz', gzipSync(log).subarray(0, 20_000)));
  await expect(page.getByRole('alert')).toContainText('cut.gz: It cannot be read');
  await open(page, file('bomb.gz', Buffer.concat(Array(2000).fill(gzipSync(Buffer.alloc(1 << 22, '\n'))))));
  await expect(page.getByRole('alert')).toContainText('bomb.gz: The file expands');
  await expect(answerOf(page)).toContainText('2 abusers');

  await open(page, file('access.log', log));
  await expect(answerOf(page)).toContainText('1 abuser');
  await page.getByText('Callers, routes and format').click();
  await page.getByLabel('Only these routes').fill('/cart');
  await page.keyboard.press('Enter');
  await expect(answerOf(page)).toContainText('No caller stands out');
  await expect(page.locator('rs-caller-picture [role=img] .limit')).toHaveAttribute('d', /H.*V/);
});

test('reading shows progress and can be cancelled, and the sample then opens', async ({ page }) => {
  await page.goto('/index.html');
  // A drop on any page comes here. The parts share their memory, so the file costs little.
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(Array(500).fill(new Blob([text])), 'huge.log'));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
  }, log);
  await expect(page.getByRole('progressbar', { name: 'Reading' })).toHaveAttribute('value', /^0\.\d/);
  await page.getByRole('button', { name: 'Cancel' }).click();
  await expect(page.getByRole('progressbar')).toHaveCount(0);
  await page.getByRole('button', { name: 'Open a sample' }).click();
  await expect(answerOf(page)).toContainText('3 abusers');
  await expect(page.getByRole('alert')).toHaveCount(0);
});

test('a bad caller that gets no refusal is named, and marks last over Read again', async ({ page }) => {
  const line = (address: string, path: string) =>
    `${address} - - [02/Mar/2026:00:00:01 +0000] "GET ${path} HTTP/1.1" 200 1 "-" "curl/8"\n`;
  await page.goto('/tune/index.html');
  await open(page, file('access.log', line('192.0.2.1', '/api').repeat(30) + line('192.0.2.2', '/login')));
  await page.getByRole('combobox', { name: 'Caller', exact: true }).fill('192.0.2.2');
  await page.keyboard.press('Enter');
  await page.getByRole('button', { name: 'Bad: 192.0.2.2' }).click();
  const missed = 'refuses no request of 1 abuser: 192.0.2.2';
  await expect(answerOf(page)).toContainText(missed);

  await page.getByText('Callers, routes and format').click();
  for (const [routes, said] of [
    ['/api', 'no requests from 192.0.2.2'],
    ['', missed],
  ]) {
    await page.getByLabel('Only these routes').fill(routes);
    await page.getByRole('button', { name: 'Read again' }).click();
    await expect(answerOf(page)).toContainText(said);
  }
});
