// What a figure reads from the page around it.

/** The element and everything around it, nearest first, through shadow roots. */
export function lineage(element: Element): Element[] {
  const parent = element.parentElement ?? (element.parentNode as ShadowRoot | null)?.host;
  return parent ? [element, ...lineage(parent)] : [element];
}

/** Docusaurus, MkDocs Material and Bootstrap, in that order. VitePress and Tailwind use a class. */
const themeAttributes = ['data-theme', 'data-md-color-scheme', 'data-bs-theme'];

export const watchedAttributes: string[] = [...themeAttributes, 'class', 'style', 'lang'];

type Scheme = 'light' | 'dark';

function schemeNamed(name: string | null): Scheme | undefined {
  if (/^(dark|slate)$/i.test(name ?? '')) return 'dark';
  return /^(light|default)$/i.test(name ?? '') ? 'light' : undefined;
}

function schemeMarked(element: Element): Scheme | undefined {
  const marks = themeAttributes.map((name) => schemeNamed(element.getAttribute(name)));
  return marks.find(Boolean) ?? (element.classList.contains('dark') ? 'dark' : undefined);
}

/** A site in light mode often has no mark at all, and must not turn dark with the system. */
function schemePainted(element: Element): Scheme | undefined {
  const [, red, green, blue] = /^rgb\((\d+), (\d+), (\d+)/.exec(getComputedStyle(element).backgroundColor) ?? [];
  return red ? (Number(red) + Number(green) + Number(blue) < 384 ? 'dark' : 'light') : undefined;
}

/** A value for color-scheme. With no sign from the page it is both, which follows the system. */
export function schemeOf(element: Element): string {
  const around = lineage(element);
  return (
    schemeNamed(element.getAttribute('theme')) ??
    around.map(schemeMarked).find(Boolean) ??
    schemeNamed(getComputedStyle(element).colorScheme.replace(/ ?only ?/, '')) ??
    around.map(schemePainted).find(Boolean) ??
    'light dark'
  );
}

export function languageOf(element: Element): string {
  const written = lineage(element).find((around) => around.hasAttribute('lang'));
  try {
    return new Intl.Locale(written?.getAttribute('lang')?.trim().replaceAll('_', '-') ?? '').toString();
  } catch {
    return 'en';
  }
}

/** The JSON of the sentences that a page overrides for all its figures. */
export function pageMessages(): string {
  return document.getElementById('rate-scope-messages')?.textContent ?? '{}';
}

/** The text written inside a tag, without what a site's code blocks add around it. */
export function textInside(element: Element): string {
  const block = element.querySelector('pre code') ?? element.querySelector('pre') ?? element;
  const read = (node: Node): string =>
    node instanceof Text ? node.data : node.nodeName === 'BR' ? '\n' : [...node.childNodes].map(read).join('');
  return read(block).trim();
}
