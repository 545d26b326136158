import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { chromium, expect, type Page } from '@playwright/test';
import { chromiumOptions } from './chromium.ts';

async function found<T>(probe: () => T | undefined) {
  await expect.poll(probe, { timeout: 60_000 }).toBeDefined();
  return probe() as T;
}

/** Chromium with the built extension. */
export async function launchWithExtension() {
  // Without this internal switch, Playwright never exposes the DevTools window as a page.
  process.env.PW_CHROMIUM_ATTACH_TO_OTHER = '1';
  const profile = mkdtempSync(join(tmpdir(), 'ratescope-chromium-'));
  mkdirSync(join(profile, 'Default'));
  // Undocked, so that there is room for the panel's tab. DevTools stores each setting as JSON in a string.
  const preferences = { currentDockState: '"undocked"' };
  // The window itself must be large: under an emulated viewport, clicks outside it miss the panel's frame.
  const placement = { left: 0, top: 0, right: 1400, bottom: 760, maximized: false, always_on_top: false };
  const settings = { devtools: { preferences }, browser: { app_window_placement: { DevToolsApp: placement } } };
  writeFileSync(join(profile, 'Default', 'Preferences'), JSON.stringify(settings));
  const context = await chromium.launchPersistentContext(profile, {
    ...chromiumOptions,
    args: [...chromiumOptions.args, '--screen-info={1600x1000}', `--load-extension=${resolve('dist/extension')}`],
    // A user's browser slows the timers of the hidden devtools page, and keeps pages for Back, so this one must too.
    ignoreDefaultArgs: [
      '--disable-extensions',
      '--disable-background-timer-throttling',
      '--disable-back-forward-cache',
    ],
    viewport: null,
  });
  const close = async () => {
    await context.close();
    delete process.env.PW_CHROMIUM_ATTACH_TO_OTHER;
    rmSync(profile, { recursive: true, force: true, maxRetries: 5 });
  };
  return { context, close };
}

export function extensionFrame(devtools: Page, file: string) {
  return found(() => devtools.frames().find((frame) => new RegExp(`^chrome-extension:.*/${file}$`).test(frame.url())));
}

/** Opens real DevTools on a page, and waits until the extension has added its tab. */
export async function openDevTools(page: Page) {
  const context = page.context();
  const { targetInfo } = await (await context.newCDPSession(page)).send('Target.getTargetInfo');
  const browser = await context.browser()?.newBrowserCDPSession();
  await browser?.send('Target.openDevTools', { targetId: targetInfo.targetId });
  const devtools = await found(() => context.pages().find((candidate) => candidate.url().startsWith('devtools://')));
  await devtools.getByRole('tab', { name: 'Rate limits' }).waitFor();
  return devtools;
}

export async function showPanel(devtools: Page) {
  await devtools.getByRole('tab', { name: 'Rate limits' }).click();
  return extensionFrame(devtools, 'panel.html');
}
