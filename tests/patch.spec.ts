import { expect, test } from './support/site.ts';

const config = `limit_req_zone $binary_remote_addr zone=api:10m rate=5r/s; # agreed in May
server {
    location /api/ {
        limit_req zone=api burst=12 nodelay;
        proxy_pass http://app;
    }
}
`;

async function choose(page, item: string) {
  await page.getByText('File ▾').click();
  await page.getByRole('button', { name: item }).click();
}

async function importText(page, text: string) {
  await page.goto('/');
  await choose(page, 'Import a gateway’s configuration…');
  await page.getByLabel('Configuration', { exact: true }).fill(text);
  await page.getByRole('button', { name: 'Import', exact: true }).click();
}

test('a trap and an edited table each offer a patch of the imported file', async ({ page }) => {
  await importText(page, config);
  const dialog = page.getByRole('dialog', { name: 'A patch for your files' });
  await page.getByRole('button', { name: 'Show the patch…' }).first().click();
  await expect(dialog.getByLabel('limits.patch')).toHaveValue(/\+.*limit_req_status 429;/);
  await page.keyboard.press('Escape');

  await page
    .locator('rs-policy-table')
    .getByRole('button', { name: /5 per 1 s/ })
    .first()
    .click();
  const limit = page.getByRole('form', { name: 'This limit' }).locator('[name=limit]');
  await limit.fill('9');
  await limit.press('Enter');
  await page.getByRole('button', { name: 'Patch my nginx files…' }).click();
  await expect(dialog).toContainText('The patch makes your files enforce the policy');
  await expect(dialog.getByLabel('limits.patch')).toHaveValue(/\+limit_req_zone .* rate=9r\/s; # agreed in May/);
});

test('the export dialog lists differences, and asks before such a download', async ({ page }) => {
  const dialog = page.getByRole('dialog', { name: 'Export the limits' });
  await importText(page, config.replace('$binary_remote_addr', '$binary_remote_addr$uri'));
  await expect(page.locator('rs-gateway-notes')).toBeVisible();
  await choose(page, 'Export to a gateway, code or docs…');
  await dialog.getByLabel('For').first().selectOption('Traefik');
  await expect(dialog.getByRole('alert')).toContainText('For example: GET');
  await dialog.getByRole('button', { name: 'Download traefik-dynamic.yml' }).click();
  await expect(dialog.getByRole('button', { name: 'Cancel' })).toBeFocused();
  const download = page.waitForEvent('download');
  await dialog.getByRole('button', { name: 'Download anyway' }).click();
  expect((await download).suggestedFilename()).toBe('traefik-dynamic.yml');
});
