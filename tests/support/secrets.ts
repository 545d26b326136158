import { expect } from '@playwright/test';
import type { trafficView } from './traffic-view.ts';

/** Opens each of so many requests, and looks for the secrets in all that is then in the page. */
export async function expectHidden(view: ReturnType<typeof trafficView>, count: number, secrets: string[]) {
  await expect(view.rows).toHaveCount(count);
  let seen = '';
  for (const [place, line] of (await view.lines()).entries()) {
    const [status, , path] = line.split(' ');
    await view.rows.nth(place).click();
    await expect(view.pane).toContainText(path.split('?')[0]);
    if (status === '429') await expect(view.pane.locator('rs-response')).toBeVisible();
    seen += await view.markup();
  }
  expect(seen).toContain('REDACTED');
  for (const secret of secrets) expect(seen.includes(secret), secret).toBe(false);
}
