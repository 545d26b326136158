// The iframe page: one figure, whose attributes are the parameters in the page's address.
import { attributeNames } from './settings.ts';

const figure = document.createElement('rate-scope');

function configure(): void {
  const parameters = new URLSearchParams(`${location.search}&${location.hash.slice(1)}`);
  // A playground link calls its share string "s".
  if (parameters.has('s')) parameters.set('share', parameters.get('s') ?? '');
  for (const name of [...attributeNames.filter((name) => name !== 'poster'), 'dir']) {
    const value = parameters.get(name);
    if (value === null) figure.removeAttribute(name);
    else figure.setAttribute(name, value);
  }
  figure.lang = parameters.get('lang') ?? 'en';
  figure.textContent = parameters.get('response');
}

/** Tells the host in each way that it may understand: frame-sizing, the same origin, and embed.js. */
function reportHeight(): void {
  if (parent === window) return;
  const height = Math.ceil(figure.getBoundingClientRect().height);
  frameElement?.setAttribute('height', `${height}`);
  parent.postMessage({ rateScopeHeight: height }, '*');
  (window as { requestResize?(): void }).requestResize?.();
}

configure();
document.querySelector('main')?.append(figure);
addEventListener('hashchange', configure);
addEventListener('message', ({ data, source }) => data === 'rateScopeHeight' && source === parent && reportHeight());
new ResizeObserver(() => requestAnimationFrame(reportHeight)).observe(figure);
