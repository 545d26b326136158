// Brings the forms in which programs hold a response to one: fetch's, an HTTP client's, and an SDK's error.

/** The parts of a response, as an HTTP client holds them. */
export interface ResponseParts {
  status?: number;
  headers?: Iterable<readonly [string, string]> | Record<string, string | number | string[] | undefined>;
  body?: string;
  url?: string;
}

/** What the errors and responses of OpenAI's and Anthropic's SDKs, Octokit, axios, ky and got may have. */
interface Held extends Omit<ResponseParts, 'body'> {
  statusCode?: number;
  body?: unknown;
  data?: unknown;
  error?: unknown;
  errors?: unknown;
  message?: string;
  response?: Held | Response;
}

const isResponse = (value: object): value is Response => 'clone' in value;

/** The body is read from a copy, so that the caller can still read it. A success may be an endless stream. */
async function partsOfResponse(response: Response): Promise<ResponseParts> {
  const { status, headers, url, ok, bodyUsed } = response;
  const mayRefuse = !ok || /\bjson\s*(;|$)/.test(headers.get('content-type') ?? '');
  return { status, headers, url, body: mayRefuse && !bodyUsed ? await response.clone().text() : undefined };
}

/** OpenAI's SDK keeps only what is under the body's "error", and Anthropic's the whole body. */
function bodyOf({ body, data, error, errors, message }: Held): unknown {
  if (error && typeof error === 'object') return 'error' in error ? error : { error };
  return body ?? (errors ? { data, errors } : data) ?? error ?? message;
}

export async function partsOf(given: Response | ResponseParts | Error): Promise<ResponseParts> {
  if (isResponse(given)) return partsOfResponse(given);
  const held: Held = given;
  const { response } = held;
  if (response && (isResponse(response) || response.headers)) return partsOf(response as ResponseParts);
  const body = bodyOf(held);
  // Octokit's error for a refused GraphQL query has no status, since that was 200.
  const status = held.status ?? held.statusCode ?? (held.errors && held.headers ? 200 : undefined);
  return { status, headers: held.headers, url: held.url, body: typeof body === 'string' ? body : JSON.stringify(body) };
}

/** As a response is sent, which is one of the forms that the core reads. */
export function wireText({ status, headers, body = '' }: ResponseParts): string {
  const pairs = headers && Symbol.iterator in headers ? [...headers] : Object.entries(headers ?? {});
  const lines = pairs.flatMap(([name, values]) => [values ?? []].flat().map((value) => `${name}: ${value}`));
  return [...(status ? [`HTTP/1.1 ${status}`] : []), ...lines, '', body.slice(0, 1 << 16)].join('\n');
}
