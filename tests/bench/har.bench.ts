import { writeFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { harOfSize } from '../support/har.ts';
import { expect, test } from '../support/site.ts';
import { trafficView } from '../support/traffic-view.ts';
import { median, ms, report, times } from './report.ts';

/** From choosing the file on a page that has just loaded until its budgets and their models are drawn. */
async function open(page: Page, path: string) {
  await page.goto('/traffic/index.html');
  // About what a person takes to find a file, during which the core loads.
  await page.waitForTimeout(3000);
  await page.evaluate(() => {
    const view = document.querySelector('rs-traffic-page');
    const has = (root: ParentNode) =>
      root.querySelector('[data-budget]') ||
      [...root.querySelectorAll('*')].some((child) => child.shadowRoot && has(child.shadowRoot));
    window.opened = new Promise((resolve) => {
      const chosen = (event: Event) => {
        const [file] = (event.target as HTMLInputElement).files;
        const start = performance.now();
        const look = () =>
          has(view.shadowRoot) ? resolve({ file, time: performance.now() - start }) : setTimeout(look, 10);
        look();
      };
      view.shadowRoot.addEventListener('change', chosen, { capture: true });
    });
  });
  await page.locator('input[type=file]').setInputFiles(path);
  const timings = await page.evaluate(async () => {
    const { file, time } = await window.opened;
    const readAt = performance.now();
    const text = await file.text();
    const parseAt = performance.now();
    const entries = JSON.parse(text).log.entries.length;
    return { time, entries, read: parseAt - readAt, parse: performance.now() - parseAt };
  });
  await expect(trafficView(page).rows.first()).toBeVisible();
  return timings;
}

async function measure(page: Page, megabytes: number, rounds: number) {
  const path = test.info().outputPath(`${megabytes}.har`);
  writeFileSync(path, harOfSize(megabytes * 1e6));
  const runs = [];
  for (let round = 0; round < rounds; round++) runs.push(await open(page, path));
  const [time, read, parse] = ['time', 'read', 'parse'].map((name) => median(runs.map((run) => run[name])));
  return { time, read, parse, entries: runs[0].entries };
}

test('opening a HAR', async ({ page }) => {
  const [small, large, largest] = [await measure(page, 5, 5), await measure(page, 50, 5), await measure(page, 249, 1)];
  report(
    `Opening a 50 MB HAR (${large.entries} entries), inference included`,
    ms(large.time),
    `JSON.parse, ${ms(large.parse)}, after ${ms(large.read)} to read the file as text`,
    `${times(large.time / large.parse)} the time; target 3×`,
    large.time <= 3 * large.parse,
  );
  report(
    'Ten times the entries',
    `50 MB, ${ms(large.time)}; 249 MB, ${ms(largest.time)}`,
    `5 MB, ${ms(small.time)}`,
    `${times(large.time / small.time)} the time; target 12×`,
    large.time <= 12 * small.time,
  );
});
