import { readdirSync, readFileSync } from 'node:fs';
import { Ajv2020 } from 'ajv/dist/2020.js';
import { ratescope } from './support/command.ts';
import { coreModule, exposeCore, supplyZones } from './support/core.ts';
import { expect, test } from './support/site.ts';

const scenarioFiles = [
  ...readdirSync('internal/presets').map((name) => `internal/presets/${name}`),
  'tests/data/version-1/every-field.json',
].filter((path) => path.endsWith('.json'));

for (const size of ['small', 'full'] as const) {
  test(`every scenario gives identical results natively and in the ${size} module`, async ({ page }) => {
    const call = await exposeCore(page, size);
    if (size === 'small') await supplyZones(page);
    for (const path of scenarioFiles) {
      const native = JSON.parse(ratescope(['simulate', '--json', '--attempts', path]));
      const inBrowser = await page.evaluate(
        (text) => JSON.stringify(callCore('simulate', { text, attempts: true }).result),
        readFileSync(path, 'utf8'),
      );
      expect(inBrowser === JSON.stringify(native), path).toBe(true);
    }
    expect((await call('simulate', { preset: 'bulk-job' })).result.runs[0].summary.refused).toBe(0);
  });
}

test('input past a limit is refused in the browser as in the command', async ({ page }) => {
  const call = await exposeCore(page);
  const scenario = (limit: string, traffic = '"rate_per_s": 1', duration = '1d') =>
    `{"version": 1, "duration": "${duration}", "servers": [{"limits": [{"algorithm": "gcra", ${limit}}]}],
      "clients": [{"traffic": {"pattern": "steady", ${traffic}}}]}`;
  const usual = '"limit": 1, "period": "1s"';
  for (const [text, named] of [
    [scenario('"limit": 1, "period": "1ns"'), 'from 1ms'],
    [scenario('"limit": 9223372036854775807, "period": "1s"'), 'to 1,000,000,000,000'],
    [scenario(usual, undefined, '1000 years'), 'to 3650d'],
    [scenario(usual, '"rate_per_s": 1e6'), 'the limit is 20,000,000'],
    ['['.repeat(100_000), '64 levels'],
    [scenario(usual).padEnd(8_000_001), '8 MB'],
  ]) {
    const { message } = (await call('figure', { text })).error;
    expect(message).toContain(named);
    expect(() => ratescope(['simulate', '-'], text)).toThrow(message);
  }
});

test('a tight loop with no latency moves on through time', async ({ page }) => {
  const call = await exposeCore(page);
  const { result } = await call('simulate', {
    scenario: {
      version: 1,
      duration: '10m',
      servers: [{ limits: [{ algorithm: 'calendar', limit: 1, period: 'day' }] }],
      clients: [{ traffic: { pattern: 'batch', size: 2 }, strategy: { kind: 'tight_loop', max_attempts: 1e6 } }],
    },
  });
  expect(result.runs[0].summary).toMatchObject({ attempts: 60_001, pending: 1 });
});

test('the JSON Schema accepts every preset and rejects what the core rejects', () => {
  const validate = new Ajv2020({ strict: false }).compile(
    JSON.parse(readFileSync('dist/site/scenario.schema.json', 'utf8')),
  );
  for (const path of scenarioFiles) expect(validate(JSON.parse(readFileSync(path, 'utf8'))), path).toBe(true);
  for (const limit of [
    { algorithm: 'gcra', limit: 1 },
    { algorithm: 'leaky', limit: 1 },
    { algorithm: 'concurrency', limit: 0 },
  ]) {
    expect(validate({ version: 1, duration: '1s', servers: [{ limits: [limit] }] })).toBe(false);
  }
});

test('assets are hashed, precompressed and cached for ever', async ({ request }) => {
  for (const encoding of ['br', 'gzip']) {
    const response = await request.get(`/assets/${coreModule('small')}`, {
      headers: { 'Accept-Encoding': encoding },
    });
    expect(response.headers()).toMatchObject({ 'content-encoding': encoding, 'content-type': 'application/wasm' });
    expect(response.headers()['cache-control']).toContain('immutable');
  }
});
