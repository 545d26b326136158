import { expectHidden } from './support/secrets.ts';
import { test } from './support/site.ts';
import { trafficView } from './support/traffic-view.ts';

test('the Traffic page hides secrets that are issued, sent in a form, or shown only later', async ({ page }) => {
  await page.goto('/traffic/index.html');
  for (const [name, count, ...secrets] of [
    ['login-token-echoed', 3, 'c0ffee11-2222'],
    ['set-cookie-echoed', 4, 'zq81kq0p7w', '9a8b7c6d-0000', '7e57ab1e-aaaa'],
    ['token-in-earlier-url', 11, '3f2b8c1e-7a4d'],
  ]) {
    await page.locator('input[type=file]').setInputFiles(`tests/data/faults/${name}.har.gz`);
    await expectHidden(trafficView(page), count, secrets);
  }
});
