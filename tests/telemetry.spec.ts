import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { ratescope } from './support/command.ts';
import { expect, test } from './support/site.ts';
import { trafficView } from './support/traffic-view.ts';

const folder = 'tests/data/telemetry';
const truth = JSON.parse(readFileSync(`${folder}/truth.json`, 'utf8'));

test('the Traffic page reads traces and logs as the command does, and shows no key', async ({ page }) => {
  const { expectRowCount, markup } = trafficView(page);
  await page.goto('/traffic/index.html');
  for (const [name, { requests, hides }] of Object.entries(truth)) {
    await page.locator('input[type=file]').setInputFiles(`${folder}/${name}`);
    await expectRowCount(requests);
    const { messages, budgets } = JSON.parse(ratescope(['inspect', '--json', `${folder}/${name}`]));
    for (const { message } of [...messages, ...budgets[0].messages]) {
      await expect(page.locator('rs-traffic-page')).toContainText(message);
    }
    if (hides) expect(await markup()).not.toContain(hides);
  }

  const traces = gunzipSync(readFileSync(`${folder}/otlp-a.jsonl.gz`));
  const buffer = Buffer.from(zipSync({ 'README.txt': Buffer.from('Traces of Monday'), 'traces.jsonl': traces }));
  await page.locator('input[type=file]').setInputFiles({ name: 'traces.zip', mimeType: 'application/zip', buffer });
  await expectRowCount(118);
  await expect(page.getByText('2 services share this key. sync-worker sent the most')).toBeVisible();
  await expect(page.getByText('ratescope inspect --fail-on retry-too-early')).toBeVisible();
  await page.getByRole('searchbox').fill('checkout-api');
  await expectRowCount(40);
});

test('the npm package takes telemetry as bytes or parsed', async () => {
  const { inspect } = await import('../dist/npm/node.js');
  const bytes = readFileSync(`${folder}/otlp-a.jsonl.gz`);
  const expected = JSON.parse(ratescope(['inspect', '--json', `${folder}/otlp-a.jsonl.gz`]));
  expect(await inspect(bytes)).toEqual(expected);
  const batches = gunzipSync(bytes).toString().trim().split('\n');
  expect(await inspect({ resourceSpans: batches.flatMap((line) => JSON.parse(line).resourceSpans) })).toEqual(expected);
});
