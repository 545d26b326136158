export const KEY = 'demo';

/** The mock's APIs under one address: those of `ratescope serve`, or a visitor's own on the Worker. */
export interface Sandbox {
  url: string;
  expires?: string;
}

const REMEMBERED = 'ratescope-sandbox';

async function askForIndex(url: URL, method: string): Promise<Sandbox | undefined> {
  try {
    const { path, expires }: { path?: string; expires?: string } = await (await fetch(url, { method })).json();
    return path ? { url: new URL(path, url).href, expires } : undefined;
  } catch {
    // A static host answers with its own error page.
    return undefined;
  }
}

/** Keeps this tab's sandbox over a reload, so that commands copied from the page still share its counts. */
export async function openSandbox(): Promise<Sandbox | undefined> {
  if (!location.protocol.startsWith('http')) return undefined;
  const known: unknown = history.state?.[REMEMBERED];
  const sandbox =
    (typeof known === 'string' && (await askForIndex(new URL(known), 'GET'))) ||
    (await askForIndex(new URL('../mock/', location.href), 'POST'));
  history.replaceState({ [REMEMBERED]: sandbox?.url }, '');
  return sandbox;
}

/** Throws the mock's own errors, which are no answer of the API that it plays. */
export async function readResponse(response: Response): Promise<string> {
  const body = await response.text();
  if (!response.ok && body.includes('"mock_error"')) throw new Error(JSON.parse(body).mock_error.message);
  return body;
}

/** Calls a control route, and returns how many milliseconds the mock's clock is then ahead of the page's. */
export async function control(apiUrl: string, route: string): Promise<number> {
  const body = await readResponse(await fetch(`${apiUrl}/_mock/${route}`, { method: 'POST' }));
  return Date.parse(JSON.parse(body).now) - Date.now();
}
