import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { zipSync } from 'fflate';
import { accessLog } from './support/access-log.ts';
import { ratescope } from './support/command.ts';
import { expect, expectAccessible, test } from './support/site.ts';

const file = (name: string, contents: string | Uint8Array) => ({ name, mimeType: '', buffer: Buffer.from(contents) });

/** A folder of rotated logs, with 3,000 requests, in each kind of archive. */
function archives() {
  const lines = accessLog().split(/(?<=\n)/);
  const part = (from: number) => Buffer.from(lines.slice(from, from + 1000).join(''));
  const members = {
    'access.log': Buffer.concat([Buffer.alloc(500_000), part(0)]),
    'access.log.2.gz': gzipSync(part(1000)),
    [`${'long-'.repeat(25)}.log`]: part(2000),
    'empty.log': Buffer.alloc(0),
    'notes.txt': Buffer.from('Rotated daily\n'),
  };
  const folder = test.info().outputPath('logs');
  mkdirSync(folder, { recursive: true });
  for (const [name, contents] of Object.entries(members)) writeFileSync(`${folder}/${name}`, contents);
  const tar = (format: string) => execFileSync('tar', ['-c', `--format=${format}`, '-C', folder, '.']);
  return [file('logs.tar.gz', gzipSync(tar('gnu'))), file('logs.tar', tar('pax')), file('logs.zip', zipSync(members))];
}

test('Tune and Traffic read tar and zip as the command does, and name another packing', async ({ page }) => {
  for (const archive of archives()) {
    const { reading, requests } = JSON.parse(ratescope(['tune', '--json', '-'], archive.buffer));
    expect(requests).toBe(3000);
    await page.goto('/tune/index.html');
    await page.locator('input[name=log]').setInputFiles(archive);
    await expect(page.getByText(reading[0].message)).toBeAttached();
    await expect(page.getByText('notes.txt was not read')).toBeVisible();
    await page.locator('input[name=log]').setInputFiles(file('cut', archive.buffer.subarray(0, 5001)));
    await expect(page.getByRole('alert')).toContainText('cut: It cannot be read');

    await page.goto('/traffic/index.html');
    await page.locator('input[type=file]').setInputFiles(archive);
    await expect(page.getByText('3,000 requests').first()).toBeVisible();
  }
  const packed = file('access.log.xz', Buffer.from('fd377a585a000004', 'hex'));
  await page.locator('input[type=file]').setInputFiles(packed);
  await expect(page.getByRole('alert')).toContainText('packed as xz');
});

test('the plan page shows a guessed cost as a guess, until it is edited', async ({ page }) => {
  await page.goto('/plan/index.html');
  const jobs = `prompt,tokens_in,tokens_out,retries\n"Why,900,300,0\n${'# Task,900,300,1\n'.repeat(29)}`;
  await page.locator('rs-plan-page input[type=file]').setInputFiles(file('jobs.csv', jobs));
  await expect(page.getByLabel('Cost of a job')).toHaveValue('tokens=tokens_in+tokens_out');
  await expect(page.getByLabel('Cost of a job')).toHaveAccessibleDescription(/This is a guess.*leaves out: retries/);
  await expect(page.getByRole('region', { name: 'Answer' })).toContainText('30 jobs');
  await expectAccessible(page);
  await page.getByLabel('Cost of a job').fill('tokens=tokens_in');
  await expect(page.getByText('This is a guess')).toBeHidden();
});
