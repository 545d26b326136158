import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';

/** Each call gives "status remaining retry-after", with a dash for a header that the page cannot see. */
const app = `
const line = (status, header) => [status, header('X-RateLimit-Remaining') ?? '-', header('Retry-After') ? 'wait' : '-'].join(' ');
const keptFetch = fetch;
async function viaFetch(url, options, send = fetch) {
  const response = (await send(url, options)).clone();
  window.lastBody = await response.text();
  return line(response.status, (name) => response.headers.get(name));
}
function viaXhr(url, prepare) {
  return new Promise((resolve) => {
    const xhr = new XMLHttpRequest();
    xhr.open('GET', url);
    xhr.responseType = 'json';
    xhr.onload = () => {
      window.lastBody = xhr.response;
      resolve(line(xhr.status, (name) => xhr.getResponseHeader(name)));
    };
    xhr.onabort = xhr.ontimeout = xhr.onerror = (event) => resolve(event.type);
    xhr.send();
    prepare?.(xhr);
  });
}
async function inTurn(...steps) {
  const lines = [];
  for (const step of steps) lines.push(await (step.includes('xhr') ? viaXhr(step) : viaFetch(step)));
  return lines;
}
const isMarked = () => getComputedStyle(document.documentElement, '::after').content.includes('ratescope');
addEventListener('pageshow', ({ persisted }) => { window.wasRestored = persisted; });
if (location.search) viaFetch('/api/on-load', {}, keptFetch).then((result) => { window.onLoad = result; });
`;

const page = `<!doctype html><link rel="icon" href="data:,"><script src="/app.js"></script>
<form method="post" action="/order"><input name="draft"></form>`;

/** A page under a strict policy, whose server has no limit. `seen` lists the calls that reached it, and `loads` the pages. */
export async function startPlainApp() {
  const seen: string[] = [];
  const loads: string[] = [];
  const server = createServer(async (request, response) => {
    const [path] = request.url.split('?');
    const send = (type: string, body: string) =>
      response
        .writeHead(200, { 'Content-Type': type, 'Content-Security-Policy': "default-src 'self'; img-src data:" })
        .end(body);
    if (path === '/' || path === '/order') {
      loads.push(`${request.method} ${path}`);
      return send('text/html', page);
    }
    if (path === '/app.js') return send('text/javascript', app);
    if (!path.startsWith('/.well-known')) seen.push(path);
    send('application/json', JSON.stringify({ received: (await request.toArray()).join('') }));
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => {
    server.close();
    server.closeAllConnections();
  };
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, seen, loads, stop };
}

/** A gateway that admits one request, and holds the next for a minute. */
export const QUEUE = `limit_req_zone $binary_remote_addr zone=api:1m rate=1r/m;
server { listen 80; location /api/ { limit_req zone=api burst=5; } }`;
