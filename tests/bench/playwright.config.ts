import { defineConfig } from '@playwright/test';
import tests from '../../playwright.config.ts';

// One at a time, so that nothing else is being timed.
export default defineConfig({
  ...tests,
  testDir: '.',
  testMatch: '*.bench.ts',
  workers: 1,
  timeout: 900_000,
  reporter: 'dot',
});
