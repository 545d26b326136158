import { execFile, spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { promisify } from 'node:util';
import { gzipSync } from 'node:zlib';
import { accessLog } from './support/access-log.ts';
import { ratescope } from './support/command.ts';
import { expect, expectLive, expectScheme, staticHost, test } from './support/docs-site.ts';
import { harText, sessionEntries } from './support/har.ts';

// The npm package, installed outside the checkout as a user would install it.

let scratch: string;
let tarball: string;

/** Without the settings that npx hands down, which describe the checkout. */
const cleanEnv = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_(command|config_local_prefix|package_|lifecycle_)|INIT_CWD)/.test(name),
  ),
);

async function run(cwd: string, command: string, args: string[], env = {}) {
  return (await promisify(execFile)(command, args, { cwd, env: { ...cleanEnv, ...env }, maxBuffer: 1 << 26 })).stdout;
}

function project(name: string, files: Record<string, string>) {
  const folder = join(scratch, name);
  for (const [path, text] of Object.entries({ 'package.json': '{"private": true, "type": "module"}', ...files })) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  return folder;
}

const install = (folder, source, env = {}) =>
  run(folder, 'npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', source], env);
const simulation = `import { simulate } from 'ratescope'; console.log(JSON.stringify(await simulate('bucket-vs-window')));`;
const commandJson = (args, input = '') => JSON.parse(ratescope([...args, '--json'], input));

test.beforeAll(async () => {
  scratch = mkdtempSync(join(tmpdir(), 'ratescope-'));
  tarball = join(scratch, (await run('.', 'npm', ['pack', '--ignore-scripts', '--pack-destination', scratch])).trim());
});

test.afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test('the tarball installs alone and without Go, and answers as the command does', async () => {
  const har = harText(sessionEntries(300));
  const paste = 'HTTP/1.1 429\nretry-after: 12\nx-ratelimit-remaining: 0\n\n{"error":"slow down"}';
  const now = '2026-03-01T10:00:00Z';
  const folder = project('tarball', {
    'bin/go': '#!/bin/sh\nexit 1',
    'session.har': har,
    'simulate.js': simulation,
    'all.js': `import { readFileSync } from 'node:fs';
      import { explain, inspect, simulate, verify } from 'ratescope';
      import 'ratescope/embed';
      const [har, now] = [readFileSync('session.har'), new Date('${now}')];
      const parts = { status: 429, headers: { 'retry-after': 12, 'x-ratelimit-remaining': ['0'] }, body: '{"error":"slow down"}' };
      const response = new Response(new Blob([parts.body]), parts);
      console.log(JSON.stringify({
        diagnoses: await Promise.all([${JSON.stringify(paste)}, parts, response].map((input) => explain(input, { now }))),
        body: await response.text(),
        reports: await Promise.all([har, String(har), JSON.parse(har)].map(inspect)),
        verified: await verify('2/min', har),
        traced: await simulate(JSON.parse(readFileSync('${resolve('internal/presets/hidden-limit.json')}')), { attempts: true }),
        faults: await Promise.all([simulate({}), simulate('nope'), inspect('{}')].map((call) => call.catch((error) => error.detail.code))),
      }));`,
  });
  await run(folder, 'chmod', ['+x', 'bin/go']);
  const withoutGo = { PATH: `${folder}/bin:${process.env.PATH}` };
  await install(folder, tarball, withoutGo);
  expect(readdirSync(join(folder, 'node_modules')).filter((name) => name[0] !== '.')).toEqual(['ratescope']);
  expect(JSON.parse(await run(folder, 'node', ['simulate.js'], withoutGo))).toEqual(
    commandJson(['simulate', 'bucket-vs-window']),
  );

  const { diagnoses, body, reports, verified, traced, faults } = JSON.parse(await run(folder, 'node', ['all.js']));
  expect(diagnoses).toEqual(Array(3).fill(commandJson(['explain', '--now', now, '-'], paste)));
  expect(body).toBe('{"error":"slow down"}');
  expect(reports).toEqual(Array(3).fill(commandJson(['inspect', '-'], har)));
  expect(verified).toEqual(
    JSON.parse(spawnSync(resolve('dist/ratescope'), ['verify', '--json', '2/min', '-'], { input: har }).stdout),
  );
  expect(traced).toEqual(commandJson(['simulate', '--attempts', 'hidden-limit']));
  expect(faults).toEqual(['scenario.missing', 'scenario.unknown_preset', expect.stringMatching(/^(har|inspect)\./)]);
});

test('tune streams a file, and answers as the command does', async () => {
  const folder = project('tune', {
    'tune.js': `import { openAsBlob, readFileSync } from 'node:fs';
      import { tune } from 'ratescope';
      const file = new File([await openAsBlob('access.log.gz')], process.argv[2]);
      console.log(JSON.stringify([
        await tune(file, { maxRefused: '1%' }),
        await tune([file], { by: 'network', routes: ['/cart'], try: ['100/min', 'bucket-vs-window'] }),
        await tune(readFileSync('tune.js')).catch((error) => error.detail.params.cause.code),
      ]));`,
  });
  const path = join(folder, 'access.log.gz');
  writeFileSync(path, gzipSync(accessLog()));
  await install(folder, tarball);
  expect(JSON.parse(await run(folder, 'node', ['tune.js', path]))).toEqual([
    commandJson(['tune', '--max-refused', '1%', path]),
    commandJson(['tune', '--by', 'network', '--route', '/cart', '--try', '100/min', '--try', 'bucket-vs-window', path]),
    'log.unknown',
  ]);
});

test('it imports and exports configurations as the command does', async () => {
  const path = resolve('internal/gateway/testdata/shop.nginx.conf');
  const folder = project('gateway', {
    'all.js': `import { readFileSync } from 'node:fs';
      import { diff, exportConfig, importConfig, simulate } from 'ratescope';
      const config = readFileSync('${path}');
      const includes = { 'conf.d/zone.conf': 'limit_req_zone $host zone=a:1m rate=7r/s;' };
      console.log(JSON.stringify([
        await importConfig(config),
        await importConfig(config, { details: true }),
        await simulate(config),
        await exportConfig(config, { to: 'haproxy', allowLoss: true }),
        await exportConfig('bucket-api', { to: 'go', keyHeader: 'X-Key', details: true }),
        (await importConfig('include conf.d/*.conf; limit_req zone=a;', { includes })).servers[0].limits[0].limit,
        await importConfig('limit_req zone=a;').catch((error) => error.message),
        (await exportConfig('bucket-api', { to: 'markdown', lang: 'fa', details: true })).text,
        (await diff('5/s', 'bucket-vs-window', { server: '2' })).changes,
      ]));`,
  });
  await install(folder, tarball);
  expect(JSON.parse(await run(folder, 'node', ['all.js']))).toEqual([
    JSON.parse(ratescope(['import', path])),
    commandJson(['import', path]),
    commandJson(['simulate', path]),
    ratescope(['export', '--allow-loss', '--to', 'haproxy', path]),
    commandJson(['export', '--allow-loss', '--to', 'go', '--key-header', 'X-Key', 'bucket-api']),
    7,
    expect.stringContaining('Line 1: The zone “a” is not defined'),
    commandJson(['export', '--to', 'markdown', '--lang', 'fa', 'bucket-api']).text,
    JSON.parse(spawnSync('dist/ratescope', ['diff', '--json', '--server=2', '5/s', 'bucket-vs-window']).stdout).changes,
  ]);
});

test('it fills a template, patches files and writes policies for routes as the command does', async () => {
  const [ingress, routes] = ['ingress/ingresses.yaml', 'gateway/routes.yaml'].map((name) =>
    resolve('examples/moving', name),
  );
  const config = (rate) =>
    `limit_req_zone $binary_remote_addr zone=a:1m rate=${rate}; # kept\nserver { limit_req zone=a; }\n`;
  const folder = project('patching', {
    'nginx.conf': config('5r/s'),
    'all.js': `import { readFileSync } from 'node:fs';
      import { diff, exportConfig, importConfig, patchConfig } from 'ratescope';
      const template = ${JSON.stringify(config('{{ rate }}r/s'))};
      const filled = await importConfig(template, { set: { rate: 9 } });
      const [ingress, routes] = [readFileSync('${ingress}'), readFileSync('${routes}')];
      const moving = { to: 'envoy-gateway', rules: 'global', allowLoss: true };
      const two = ingress + '---\\napiVersion: configuration.konghq.com/v1\\nkind: KongPlugin\\nmetadata: {name: a}\\nplugin: rate-limiting\\nconfig: {minute: 7}\\n';
      console.log(JSON.stringify([
        (await diff(ingress, two, { gateway: 'ingress-nginx' })).same,
        await exportConfig(two, { to: 'nginx', gateway: 'ingress-nginx', allowLoss: true }) === await exportConfig(ingress, { to: 'nginx', allowLoss: true }),
        (await exportConfig(template, { to: 'nginx', set: { rate: 8 } })).includes('8r/s'),
        filled.servers[0].limits[0].limit,
        await importConfig(template).catch((error) => error.message),
        await patchConfig({ 'nginx.conf': readFileSync('nginx.conf') }, filled),
        await exportConfig(ingress, { ...moving, routes: { 'routes.yaml': routes } }),
        await exportConfig(ingress + '---\\n' + routes, moving),
      ]));`,
  });
  await install(folder, tarball);
  const patch = commandJson(['export', '--into', join(folder, 'nginx.conf'), '-'], config('9r/s'));
  expect(patch.files).toEqual([{ name: 'nginx.conf', text: config('9r/s') }]);
  const policies = ratescope([
    'export',
    '--allow-loss',
    '--to=envoy-gateway',
    '--rules=global',
    '--routes',
    routes,
    ingress,
  ]);
  expect(JSON.parse(await run(folder, 'node', ['all.js']))).toEqual([
    true,
    true,
    true,
    9,
    expect.stringContaining('rate'),
    patch,
    policies,
    policies,
  ]);
});

test('it plans a batch as the command does', async () => {
  const csv = 'prompt,reply\n900,100\n2500,300\n40,7\n';
  const folder = project('plan', {
    'plan.js': `import { plan } from 'ratescope';
      const limits = ['500/min', '3000tokens/min'];
      console.log(JSON.stringify([
        await plan({ jobs: 200, limits, costs: ['tokens=100+50'], maxTokens: 80, workers: 2 }),
        await plan({ jobs: Buffer.from(${JSON.stringify(csv)}), limits, costs: ['tokens=prompt+reply'] }),
        await plan({ jobs: 200, limits }).catch((error) => error.detail.code),
      ]));`,
  });
  await install(folder, tarball);
  const limits = ['plan', '--limit', '500/min', '--limit', '3000tokens/min'];
  expect(JSON.parse(await run(folder, 'node', ['plan.js']))).toEqual([
    commandJson([...limits, '--jobs', '200', '--cost', 'tokens=100+50', '--max-tokens', '80', '--workers', '2']),
    commandJson([...limits, '--jobs', '-', '--cost', 'tokens=prompt+reply'], csv),
    'plan.no_cost',
  ]);
});

test('its types check in a strict project, and catch a wrong use', async () => {
  const folder = project('types', {
    'use.ts': `import { type Diagnosis, explain, inspect, type RateScope, simulate } from 'ratescope';
      import 'ratescope/embed';
      export const lost: number | undefined = (await simulate('bucket-api')).runs[0]?.summary.lost;
      export const diagnosis: Diagnosis = await explain(await fetch('/'));
      export const entries: number = (await inspect(new Blob())).entries;
      export const element: RateScope = document.createElement('rate-scope');
      // @ts-expect-error
      export const cause: number = diagnosis.cause;`,
  });
  await install(folder, tarball);
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--target', 'es2022'];
  expect(await run(folder, resolve('node_modules/.bin/tsc'), [...options, 'use.ts'])).toBe('');
});

test('a git URL builds on install, and runs every function', async () => {
  test.slow();
  const repository = join(scratch, 'repository');
  const files = await run('.', 'git', ['ls-files', '-z', '--cached', '--others', '--exclude-standard']);
  for (const file of files.split('\0').filter((name) => name && existsSync(name))) cpSync(file, join(repository, file));
  const settings = [
    'user.name=test',
    'user.email=test@example.test',
    'commit.gpgsign=false',
    'core.hooksPath=/dev/null',
  ].flatMap((setting) => ['-c', setting]);
  for (const command of ['init', 'add .', 'commit --quiet --message=test'])
    await run(repository, 'git', [...settings, ...command.split(' ')]);
  const [har, log] = [harText(sessionEntries(30)), accessLog()];
  const folder = project('git', {
    'session.har': har,
    'access.log': log,
    'all.js': `import { readFileSync } from 'node:fs';
      import { explain, exportConfig, importConfig, inspect, plan, simulate, tune } from 'ratescope';
      const config = await exportConfig('bucket-api', { to: 'nginx', allowLoss: true });
      console.log(JSON.stringify([
        await simulate('bucket-vs-window'),
        (await explain({ status: 429, headers: { 'retry-after': 12 } })).cause,
        await inspect(readFileSync('session.har')),
        await importConfig(config),
        (await tune(readFileSync('access.log'))).candidates,
        await plan({ jobs: 100, limits: ['10/s'] }),
      ]));`,
  });
  await install(folder, `git+file://${repository}`);
  expect(JSON.parse(await run(folder, 'node', ['all.js']))).toEqual([
    commandJson(['simulate', 'bucket-vs-window']),
    commandJson(['explain', '-'], 'HTTP/1.1 429\nretry-after: 12').cause,
    commandJson(['inspect', '-'], har),
    JSON.parse(ratescope(['import', '-'], ratescope(['export', '--allow-loss', '--to', 'nginx', 'bucket-api']))),
    commandJson(['tune', '-'], log).candidates,
    commandJson(['plan', '--jobs', '100', '--limit', '10/s']),
  ]);
});

/** The code block that docs/embed.md gives for a file, so that the recipe itself is what is tested. */
function recipe(file: string) {
  const blocks = readFileSync('docs/embed.md', 'utf8').split('```');
  const block = blocks.find((text) => text.includes(`\n// ${file}\n`));
  if (!block) throw new Error(`docs/embed.md has no recipe for ${file}`);
  return block.replace(/^\w*/, '');
}

test('a VitePress site made by the recipe navigates between figures and toggles dark mode', async ({ page }) => {
  const folder = project('vitepress', {
    '.vitepress/config.js': recipe('.vitepress/config.js'),
    '.vitepress/theme/index.js': recipe('.vitepress/theme/index.js'),
    'index.md': '# Limits\n\n[Errors](./errors)\n\n<rate-scope preset="bucket-vs-window"></rate-scope>\n',
    'errors.md': `# Errors\n\n[Back](./)\n\n<rate-scope limit="60" period="1m" controls="sliders"></rate-scope>\n
<rate-scope>\n\n\`\`\`http\nHTTP/1.1 429 Too Many Requests\nRetry-After: 12\n\`\`\`\n\n</rate-scope>\n
<script setup>
import { simulate } from 'ratescope';
import { onMounted, ref } from 'vue';
const server = ref('');
onMounted(async () => { server.value = (await simulate('bucket-vs-window')).runs[1].server; });
</script>\n\nSimulated: {{ server }}\n`,
  });
  await install(folder, tarball);
  // VitePress itself is the checkout's pinned copy.
  for (const name of ['vitepress', 'vue'])
    symlinkSync(resolve('node_modules', name), join(folder, 'node_modules', name));
  await run(folder, 'node', ['node_modules/vitepress/bin/vitepress.js', 'build', '--base', '/docs/']);
  const host = await staticHost(join(folder, '.vitepress/dist'), '/docs/');
  try {
    const complaints = [];
    page.on('console', (message) => /hydration/i.test(message.text()) && complaints.push(message.text()));
    await page.emulateMedia({ colorScheme: 'dark' });
    await page.goto(host.url);
    const figures = page.locator('rate-scope');
    await expectLive(figures);
    await expectScheme(figures, 'dark');
    await page.getByRole('switch').first().click();
    await expectScheme(figures, 'light');

    await page.getByRole('link', { name: 'Errors' }).click();
    await expect(figures).toHaveCount(2);
    await expect(figures.first()).toContainText('60 per 1 min');
    await expectLive(figures.last());
    await expect(figures.last().locator('dt')).toHaveText('Retry-After: 12');
    await expect(page.getByText('Simulated: Fixed window')).toBeVisible();
    await expectScheme(figures.first(), 'light');
    await page.getByRole('switch').first().click();
    await expectScheme(figures.first(), 'dark');

    await page.getByRole('link', { name: 'Back', exact: true }).click();
    await expect(figures).toHaveCount(1);
    await expectLive(figures);
    expect(host.requests.filter((path) => /\.(wasm|html)$/.test(path))).toEqual([
      '/docs/index.html',
      expect.stringMatching(/\.wasm$/),
    ]);
    expect(page.workers()).toHaveLength(1);
    expect(complaints).toEqual([]);
  } finally {
    host.stop();
  }
});
