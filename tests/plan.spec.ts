import { readFileSync } from 'node:fs';
import type { Page } from '@playwright/test';
import { ratescope } from './support/command.ts';
import { expect, expectAccessible, expectFitsPhone, test } from './support/site.ts';

const limits = ['--limit', '500/min', '--limit', '200000tokens/min', '--latency', '2s'];
const planned = (args: string[], input = '') => JSON.parse(ratescope(['plan', '--json', ...limits, ...args], input));
const answerOf = (page: Page) => page.getByRole('region', { name: 'Answer' });
const rows = Array.from({ length: 600 }, (_, row) => `${300 + ((row * 7919) % 4000)};${20 + (row % 90)}`);
const csv = ['Prompt tokens;Completion tokens', ...rows].join('\r\n');
const file = (name: string, text: string) => ({ name, mimeType: '', buffer: Buffer.from(text) });

test('the page plans as the command does, gives the code, and opens the plan in the playground', async ({ page }) => {
  await page.goto('/plan/index.html');
  await page.getByLabel('Jobs', { exact: true }).fill('2,000');
  const plan = planned(['--jobs', '2000', '--cost', 'tokens=1200+300']);
  await expect(answerOf(page)).toContainText(plan.answer.message);
  await expect(answerOf(page)).toContainText(plan.steps[0].message);
  const lostIn = (name: string) => page.getByRole('region', { name, exact: true }).locator('[data-lost]');
  await expect(lostIn('Send everything and retry')).toHaveAttribute('data-lost', String(plan.naive.lost));
  await expect(lostIn('The plan')).toHaveAttribute('data-lost', '0');

  await page.getByLabel('Language').selectOption('Python');
  const saving = page.waitForEvent('download');
  await page.getByRole('button', { name: 'Download batch.py' }).click();
  expect(readFileSync(await (await saving).path(), 'utf8')).toBe(plan.code.python);

  const opening = page.context().waitForEvent('page');
  await page.getByRole('button', { name: 'Open in playground: The plan' }).click();
  await expect((await opening).locator('[data-lost="0"][data-refused="0"]')).toHaveCount(plan.trials.length);

  await page.reload();
  await expect(answerOf(page)).toContainText(plan.answer.message);
  await expectFitsPhone(page);
  await expectAccessible(page);
});

test('an error stands at its field, even a folded one, and the last plan stays', async ({ page }) => {
  await page.goto('/plan/index.html');
  await expect(answerOf(page)).toContainText('Sending 5,000 jobs');
  await page.getByLabel('Cost of a job').fill('');
  await expect(page.getByLabel('Cost of a job')).toHaveAccessibleDescription(/no cost in tokens/);
  await expect(answerOf(page)).toContainText('Sending 5,000 jobs');
  await page.getByLabel('Cost of a job').fill('tokens=-5');
  await expect(page.getByRole('alert')).toContainText('negative');

  await page.getByLabel('Cost of a job').fill('tokens=100');
  await page.getByText('Workers, max_tokens, quotas and more').click();
  await page.getByLabel('Workers that share the key').fill('0');
  await page.getByText('Workers, max_tokens, quotas and more').click();
  await expect(page.getByRole('alert')).toContainText('The number of workers is "0"');
  await expect(page.getByRole('alert')).toBeVisible();
});

test('a spreadsheet’s file, dropped on another page, is planned by its columns', async ({ page }) => {
  await page.goto('/decode/index.html');
  await page.locator('rs-decode-page').waitFor();
  await page.evaluate((text) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([`\uFEFF${text}`], 'sizes.csv'));
    document.body.dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true, cancelable: true }));
  }, csv);
  const cost = 'tokens=Prompt tokens+Completion tokens';
  await expect(page.getByLabel('Cost of a job')).toHaveValue(cost);
  const { answer } = planned(['--jobs', '-', '--cost', cost], csv);
  await expect(answerOf(page)).toContainText(answer.message);

  const chooser = page.locator('rs-plan-page input[type=file]');
  await chooser.setInputFiles(file('empty.csv', 'tokens\n'));
  await expect(page.getByRole('alert')).toContainText('empty.csv: The file has no jobs');
  await expect(answerOf(page)).toContainText(answer.message);
  await chooser.setInputFiles(file('bad.csv', 'tokens\n5\n<b>many</b>\n'));
  await expect(page.getByRole('alert')).toContainText('Line 3 has "<b>many</b>"');

  await page.getByRole('button', { name: 'Use a number of jobs' }).click();
  await expect(answerOf(page)).toContainText('Sending 5,000 jobs');
});

test('a batch file is planned with what is left of a quota, and the answer has the command', async ({ page }) => {
  const body = { model: 'm', max_tokens: 200, messages: [{ role: 'user', content: 'word'.repeat(800) }] };
  const jsonl = `${JSON.stringify({ custom_id: 'a', method: 'POST', url: '/v1/chat/completions', body })}\n`.repeat(
    400,
  );
  await page.goto('/plan/index.html');
  await page.locator('rs-plan-page input[type=file]').setInputFiles(file('batch.jsonl', jsonl));
  await expect(page.getByText('This is an estimate')).toBeVisible();
  await expect(answerOf(page)).toContainText('--limit 200000tokens/min --upstream https://api.openai.com');

  await page.getByLabel('Limits', { exact: true }).fill('500/min\n200000 tokens/min\n1000/day');
  await page.getByText('Workers, max_tokens, quotas and more').click();
  await page.getByLabel('Already spent').fill('800');
  await page.getByLabel('The daily quota resets').fill('8');
  await expect(page.getByRole('alert')).toContainText('"8" is not a time of reset');
  await page.getByLabel('The daily quota resets').fill('in 5h');
  await expect(answerOf(page)).toContainText('Sending 400 jobs takes 5 h 1 min');
  await expectFitsPhone(page);
});
