import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { gzipSync } from 'node:zlib';
import { ratescope } from './support/command.ts';
import { coreModule, exposeCore, supplyZones } from './support/core.ts';
import { expect, expectLive, test } from './support/docs-site.ts';

const gzippedSize = (name: string) => gzipSync(readFileSync(`dist/site/assets/${name}`), { level: 9 }).length;

const overBudget = 'the gzipped size. On a Go release that cmd/sitebuilder/shrink.go does not list, modules are larger';

function importsOf(tags: string) {
  const env = { ...process.env, GOOS: 'js', GOARCH: 'wasm' };
  return execFileSync('go', ['list', '-deps', `-tags=${tags}`, './wasm'], { env, encoding: 'utf8' });
}

test('a page with a figure and a response downloads at most 1.3 MB of WebAssembly', async ({ page, open, cdn }) => {
  await open(`<rate-scope preset="bucket-vs-window"></rate-scope>
    <rate-scope><pre>HTTP/1.1 429 Too Many Requests\nRetry-After: 12\n\n{"error": "Too many requests. Try again in twelve seconds."}</pre></rate-scope>`);
  for (const figure of await page.locator('rate-scope').all()) await expectLive(figure);
  const downloads = cdn.requests
    .filter((path) => /\.wasm$|\/(zones|languages)-/.test(path))
    .map((path) => basename(path));
  expect(downloads).toEqual([coreModule('small')]);
  expect(gzippedSize(downloads[0]), overBudget).toBeLessThanOrEqual(1_300_000);
  expect(importsOf('small')).toContain('ratescope/internal/sim');
  expect(importsOf('small')).not.toMatch(/a-h\/templ|yaml|^(net\/http|crypto|compress|regexp|time\/tzdata)/m);
});

test('the full module is at most 4 MB, without templ or net/http', () => {
  expect(gzippedSize(coreModule('full')), overBudget).toBeLessThanOrEqual(4_000_000);
  expect(importsOf('')).toContain('ratescope/internal/traffic');
  expect(importsOf('')).not.toMatch(/a-h\/templ|^net\/http/m);
});

test("the playground's first screen needs only the small module", async ({ page }) => {
  const downloads: string[] = [];
  page.context().on('request', (request) => downloads.push(basename(request.url())));
  await page.goto('/');
  const sentences = page.locator('.sentences').first();
  const before = await sentences.innerText();
  await page.getByRole('slider', { name: /limit/i }).first().press('End');
  await expect(sentences).not.toHaveText(before);
  expect(downloads.filter((name) => /\.wasm$|^languages-/.test(name))).toEqual([coreModule('small')]);
});

test('figures that name a time zone fetch the zones once, and agree with the command', async ({ page, open, cdn }) => {
  const names = ['minute-and-day-api', 'tiered-api'];
  await page.setViewportSize({ width: 800, height: 4000 });
  await open(names.map((name) => `<rate-scope preset="${name}"></rate-scope>`).join(''));
  for (const name of names) {
    const figure = page.locator(`rate-scope[preset="${name}"]`);
    await expectLive(figure);
    const { runs } = JSON.parse(ratescope(['simulate', '--json', name]));
    await expect(figure.locator('.sentences')).toContainText(runs.map((run) => run.sentences[0].message));
  }
  expect(cdn.requests.filter((path) => path.includes('/zones-'))).toHaveLength(1);
  expect(cdn.requests.filter((path) => path.endsWith('.wasm'))).toHaveLength(1);
});

test('responses in other languages fetch their words once, and agree with the command', async ({ page, open, cdn }) => {
  const responses = ['Zu viele Anfragen. Versuchen Sie es in zwölf Minuten erneut.', '请求过于频繁，请30秒后重试'].map(
    (text) => `HTTP/1.1 429 Too Many Requests\n\n${text}`,
  );
  await page.setViewportSize({ width: 800, height: 4000 });
  await open(responses.map((text) => `<rate-scope><pre>${text}</pre></rate-scope>`).join(''));
  for (const [i, wait] of ['12 min', '30 s'].entries()) {
    const embed = page.locator('rate-scope').nth(i);
    await expectLive(embed);
    await expect(embed).toContainText(wait);
    expect(ratescope(['explain', '-'], responses[i])).toContain(wait);
  }
  expect(cdn.requests.filter((path) => path.includes('/languages-'))).toHaveLength(1);
  expect(cdn.requests.filter((path) => path.endsWith('.wasm'))).toHaveLength(1);
});

test('the small module answers nothing about a zone until it has them, and then what the command does', async ({
  page,
}) => {
  const call = await exposeCore(page, 'small');
  const inZone = (zone: string) =>
    JSON.stringify({
      version: 1,
      start: '2026-10-03T00:00:00Z',
      duration: '3d',
      servers: [{ limits: [{ algorithm: 'calendar', limit: 5, period: 'day', zone }] }],
      clients: [{ traffic: { pattern: 'steady', rate_per_s: 0.0005 } }],
    });
  expect((await call('simulate', { text: inZone('Europe/Berlin') })).error.code).toBe('core.needs_zones');
  await supplyZones(page);
  for (const zone of ['Australia/Lord_Howe', 'asia/kathmandu', 'US/Pacific', 'Etc/GMT+12', 'utc']) {
    const text = inZone(zone);
    const native = JSON.parse(ratescope(['simulate', '--json', '--attempts', '-'], text));
    expect((await call('simulate', { text, attempts: true })).result, zone).toEqual(native);
  }
  for (const text of ['Mars/Olympus', 'Local'].map(inZone)) {
    const { message } = (await call('simulate', { text })).error;
    expect(() => ratescope(['simulate', '-'], text)).toThrow(message);
  }
});

// The build rewrites Go's function table, which recover and the garbage collector read.
// A Go release that has not been tested ships the module as it was linked, which the build leaves in .cache.
for (const [size, form] of [
  ['small', 'shipped'],
  ['full', 'shipped'],
  ['small', 'linked'],
] as const) {
  test(`the ${size} module, as ${form}, recovers from a panic and keeps its state`, async ({ page }) => {
    if (form === 'linked') await page.route('**/*.wasm', (route) => route.fulfill({ path: '.cache/core.wasm' }));
    const call = await exposeCore(page, size);
    const scenario = {
      version: 1,
      duration: '1h',
      servers: [{ limits: [{ algorithm: 'sliding_log', limit: 50, period: '1s' }] }],
      clients: [{ traffic: { pattern: 'steady', rate_per_s: 100 } }],
    };
    let { result } = await call('figure', { scenario });
    expect(result.task).toBeDefined();
    while (result.task) {
      expect((await call('core.panic', {})).error).toMatchObject({
        code: 'core.crashed',
        params: { detail: expect.stringContaining('index out of range') },
      });
      ({ result } = await call('task.step', { task: result.task }));
    }
    expect(result.done.panels[0].result.summary).toMatchObject({ attempts: 360_000, succeeded: 180_000 });
  });
}
