import { expect, type Frame, type Page } from '@playwright/test';

/** The parts of the traffic view, in the panel or on the Traffic page. */
export function trafficView(root: Page | Frame) {
  const grid = root.getByRole('grid', { name: 'Requests' });
  const rows = grid.locator('[data-outcome]');
  return {
    grid,
    rows,
    pane: root.getByRole('tabpanel'),
    button: (name: string | RegExp) => root.getByRole('button', { name, exact: true }),
    tab: (name: string) => root.getByRole('tab', { name }),
    /** Counts the whole list, drawn or not. */
    expectRowCount: (count: number, timeout?: number) =>
      expect(grid).toHaveAttribute('aria-rowcount', `${count + 1}`, { timeout }),
    /** Each drawn row as "429 GET /path". */
    lines: () =>
      rows.evaluateAll((all) =>
        all.map((row) => {
          const words = (selector) => row.querySelector(selector).textContent.trim().split(/\s+/);
          return [words('.status')[0], ...words('.request').slice(0, 2)].join(' ');
        }),
      ),
    /** All markup, shadow roots and hidden parts included. */
    markup: () =>
      root.evaluate(() => {
        const within = (node) =>
          node.innerHTML +
          [...node.querySelectorAll('*')].map((child) => (child.shadowRoot ? within(child.shadowRoot) : '')).join('');
        return within(document.body);
      }),
    /** Presses "Copy report" and returns what it put on the clipboard. */
    copyReport: async () => {
      await root.evaluate(() => {
        window.copied = new Promise((resolve) =>
          addEventListener('copy', (event) => resolve(event.clipboardData.getData('text/plain')), { once: true }),
        );
      });
      await root.getByRole('button', { name: 'Copy report' }).click();
      await expect(root.getByRole('status').filter({ hasText: 'Report copied' })).toBeVisible();
      return root.evaluate(() => window.copied);
    },
  };
}
