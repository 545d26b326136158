// What the pages that read access logs draw alike.
import { html, nothing, type TemplateResult } from 'lit';
import type { Count } from '../core/generated/tune.ts';
import { english, type Message } from '../core/messages.ts';

export type Part = TemplateResult | typeof nothing;

export const number = (value = 0): string => english.number(value);

export const errorOf = (text?: string): Part => (text ? html`<p class="error" role="alert">${text}</p>` : nothing);

export const paragraphs = (messages: Message[] = [], kind = ''): TemplateResult[] =>
  messages.map(({ message }) => html`<p class=${kind}>${message}</p>`);

/** A small share keeps two figures, and none is rounded to all. */
export function countAndShare({ refused, requests }: Count): TemplateResult | string {
  if (refused === 0) return '0';
  const share = refused < requests ? Math.min(refused / requests, 0.999) : 1;
  const text = share.toLocaleString('en', { style: 'percent', maximumSignificantDigits: share < 0.1 ? 2 : 3 });
  return html`${number(refused)} <span class="muted">(${text})</span>`;
}

const clock = new Intl.DateTimeFormat('en', {
  month: 'short',
  day: 'numeric',
  hour: '2-digit',
  minute: '2-digit',
  hourCycle: 'h23',
  timeZone: 'UTC',
});

export const stretch = ({ first, last }: { first: string; last: string }): string =>
  clock.formatRange(new Date(first), new Date(last));

export function table(label: string, head: TemplateResult, rows: unknown): TemplateResult {
  return html`<div class="scrolls" role="region" aria-label=${label} tabindex="0">
    <table><thead><tr>${head}</tr></thead><tbody>${rows}</tbody></table>
  </div>`;
}

/** A button that opens the browser's dialog for files. */
export function chooser(
  label: string,
  name: string,
  take: (files: File[]) => unknown,
  isPrimary = false,
): TemplateResult {
  const choose = (event: Event): void => {
    const input = event.target as HTMLInputElement;
    const files = [...(input.files ?? [])];
    input.value = '';
    if (files.length > 0) take(files);
  };
  const browse = (event: Event): void => ((event.target as Element).nextElementSibling as HTMLElement).click();
  return html`<button class=${isPrimary ? 'primary' : ''} @click=${browse}>${label}</button>
    <input type="file" name=${name} hidden multiple @change=${choose} />`;
}

export const namesOf = (files: Blob[]): string =>
  files.length > 3
    ? `${files.length} files`
    : files.map((file) => (file as Partial<File>).name ?? 'the log').join(', ');
