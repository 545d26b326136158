// What the panel keeps for the inspected site, and what it asks that site's page to do.
import type { Policy } from '../web/traffic/policy.ts';

/** A browser that blocks third-party storage refuses it to extension frames inside DevTools too. */
export function settings(): Storage | undefined {
  try {
    return localStorage;
  } catch {
    return undefined;
  }
}

/** Runs an expression in the page until it gives something. Chromium drops a question put as the page changes. */
export function askPage<Answer>(expression: string, tries = 40): Promise<Answer | undefined> {
  return new Promise((resolve) => {
    let triesLeft = tries;
    const settle = (answer?: Answer): void => {
      clearInterval(timer);
      resolve(answer);
    };
    const heard = (...[answer]: unknown[]): void => {
      if (answer !== undefined && answer !== null) settle(answer as Answer);
    };
    const ask = (): void => {
      if (triesLeft-- === 0) settle();
      else chrome.devtools.inspectedWindow.eval(expression, heard);
    };
    const timer = setInterval(ask, 200);
    ask();
  });
}

export function siteOfPage(): Promise<string | undefined> {
  return askPage<string>('location.origin');
}

export function rememberedPolicy(site: string): Policy | undefined {
  return JSON.parse(settings()?.getItem(`policy ${site}`) ?? 'null') ?? undefined;
}

export function rememberPolicy(site: string, policy?: Policy): void {
  if (policy) settings()?.setItem(`policy ${site}`, JSON.stringify(policy));
  else settings()?.removeItem(`policy ${site}`);
}

/** The extension may connect to nothing, so the page fetches the address, without cookies. */
export async function downloadInPage(url: string): Promise<string> {
  const slot = `window[Symbol.for('ratescope ${crypto.randomUUID()}')]`;
  const start = `fetch(${JSON.stringify(url)}, { credentials: 'omit' })
    .then((response) => response.ok && response.text(), () => false).then((text) => { ${slot}.text = text; })`;
  const text = await askPage<string | false>(`(${slot} ??= (${start}, {})).text`, 75);
  await askPage(`delete ${slot}`, 1);
  if (typeof text !== 'string') throw new Error(url);
  return text;
}
