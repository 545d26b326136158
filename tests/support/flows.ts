import { readFileSync } from 'node:fs';
import { expect } from '@playwright/test';

/** What the flows need of a browser that Playwright cannot drive. */
export interface Driver {
  goto(url: string): Promise<unknown>;
  /** Runs the body of an async function in the page. */
  inPage(body: string): Promise<unknown>;
}

const HELPERS = `
  const all = (selector, root = document) => [
    ...root.querySelectorAll(selector),
    ...[...root.querySelectorAll('*')].flatMap((element) => (element.shadowRoot ? all(selector, element.shadowRoot) : [])),
  ];
  const textOf = (node) => node.nodeType === 3 ? node.data : node.localName === 'style' || node.localName === 'script' ? '' :
    [...(node.shadowRoot?.childNodes ?? []), ...node.childNodes].map(textOf).join('');
  const named = (name) => all('button, input').find((element) =>
    (element.getAttribute('aria-label') ?? element.textContent.trim()) === name && element.getAttribute('aria-disabled') !== 'true');`;

export const logLines = Array.from(
  { length: 300 },
  (_, i) =>
    `203.0.113.${i % 7} - - [02/Mar/2026:00:0${Math.floor(i / 60)}:${`${i % 60}`.padStart(2, '0')} +0000] "GET /api HTTP/1.1" 200 12\n`,
).join('');

export const jobSizes = `id,prompt,tokens\n${'7,"Explain this error:\nTypeError\nin a line",900\n'.repeat(40)}`;

export const smallHar = JSON.stringify({
  log: {
    entries: [200, 429].map((status, i) => ({
      startedDateTime: `2026-03-02T00:00:0${i}Z`,
      time: 5,
      request: { method: 'GET', url: 'https://api.example.com/dropped', headers: [] },
      response: { status, headers: [{ name: 'Retry-After', value: '3' }] },
    })),
  },
});

/** The script that drops a file on the page. */
export const dropping = (name: string, text: string) => `{
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([${JSON.stringify(text)}], ${JSON.stringify(name)}));
  document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
}`;

export function userOf(driver: Driver) {
  // Through eval, since a driver's own sandbox cannot reach the page's objects.
  const run = (body: string) => driver.inPage(`return window.eval(${JSON.stringify(`(() => {${HELPERS}${body}})()`)})`);
  const once = (find: string, act: string) =>
    expect.poll(() => run(`const it = ${find}; if (it) { ${act} } return Boolean(it)`), { message: find }).toBe(true);
  return {
    run,
    sees: (text: string) =>
      expect.poll(() => run(`return textOf(document.body).replace(/\\s+/g, ' ')`)).toContain(text),
    press: (name: string) => once(`named(${JSON.stringify(name)})`, 'it.click()'),
    key: (selector: string, key: string) =>
      once(`all('${selector}')[0]`, `it.focus(); it.dispatchEvent(new KeyboardEvent('keydown', { key: '${key}' }))`),
    fill: (name: string, value: string) =>
      once(`named(${JSON.stringify(name)})`, `it.value = '${value}'; it.dispatchEvent(new Event('input'))`),
  };
}

/** Edits, shares, compares, opens each kind of file and calls the mock. */
export async function runMainFlows(driver: Driver, site: string) {
  const { run, sees, press, key, fill } = userOf(driver);
  await driver.goto(`${site}/`);
  await sees('Token bucket protects the server');
  await fill('Limit, exact value', '5');
  await sees('5 per 10 s');
  await expect.poll(() => run('return location.hash')).toMatch(/^#s=1\./);
  const link = await run('return location.href');
  await run('history.back()');
  await sees('10 per 10 s');
  await key('[role=application]', 'End');
  await sees('Try 1');
  await press('Forms');
  await sees('Add a limit');
  await press('JSON');
  await sees('"token_bucket"');
  await press('Run the comparison');
  await sees('✓ Best');

  await driver.goto(`${site}/guide/bucket-api/`);
  await sees('Edit this figure in the playground');
  await driver.goto(`${link}`);
  await sees('5 per 10 s');
  for (const [name, text, outcome] of [
    ['response.txt', 'HTTP/1.1 429 Too Many Requests\nRetry-After: 77', '1 min 17 s'],
    ['quota.json', readFileSync('internal/presets/daily-quota-api.json', 'utf8'), 'a day'],
    [
      'nginx.conf',
      'limit_req_zone $binary_remote_addr zone=api:10m rate=5r/s;\nlimit_req zone=api burst=12;',
      'held, then served',
    ],
    // A policy that is dropped on an open capture stays there, so the capture comes after them.
    ['app.har', smallHar, '/dropped'],
    ['sizes.csv', jobSizes, 'Sending 40 jobs'],
    ['access.log', logLines, '300 requests'],
  ]) {
    await run(dropping(name, text));
    await sees(outcome);
  }
  await driver.goto(`${site}/live/`);
  await press('Send requests');
  await sees('of 15 jobs done');
}
