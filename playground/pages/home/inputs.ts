import { html, type TemplateResult } from 'lit';
import { ifDefined } from 'lit/directives/if-defined.js';
import { live } from 'lit/directives/live.js';
import type { Json } from '../../../web/scenario.ts';
import type { Schema } from './schema.ts';

export interface InputOptions {
  schema: Schema;
  value: Json | undefined;
  invalid: boolean;
  /** What the user has typed here, while it is being typed. */
  typed?: string;
  set(value: Json | undefined, typed?: string): void;
}

/** What is not a number stays as typed, so that the core can name it in its message. */
function numberOrText(text: string): Json {
  return Number.isFinite(Number(text)) ? Number(text) : text;
}

/** Sentences hold commas, so a list of text takes a line for each item. */
function fromText(schema: Schema, text: string): Json | undefined {
  if (text.trim() === '') return undefined;
  if (schema.items?.type === 'string') return text.split('\n').filter((line) => line.trim());
  if (schema.items) return text.match(/[^\s,;]+/g)?.map(numberOrText);
  return schema.type === 'string' ? text : numberOrText(text);
}

function toText(schema: Schema, value: Json | undefined): string {
  return Array.isArray(value) ? value.join(schema.items?.type === 'string' ? '\n' : ', ') : String(value ?? '');
}

export function inputFor({ schema, value, invalid, typed, set }: InputOptions): TemplateResult {
  const field = (event: Event): HTMLInputElement => event.target as HTMLInputElement;
  if (schema.type === 'boolean') {
    return html`<input type="checkbox" .checked=${live(value === true)} @change=${(e: Event) => set(field(e).checked || undefined)} />`;
  }
  if (schema.enum) {
    return html`<select @change=${(e: Event) => set(field(e).value)}>
      ${schema.enum.map(
        (word, i) =>
          html`<option value=${word} .selected=${live(word === (value ?? schema.default))}>${schema['x-labels']?.[i]}</option>`,
      )}
    </select>`;
  }
  const text = live(typed ?? toText(schema, value));
  const type = (event: Event): void => set(fromText(schema, field(event).value), field(event).value);
  if (schema.items)
    return html`<textarea rows="2" dir="auto" aria-invalid=${invalid} .value=${text} @input=${type}></textarea>`;
  const example = schema.default ?? (schema['x-duration'] && 'e.g. 10s');
  return html`<input dir="auto" aria-invalid=${invalid} inputmode=${schema.type === 'string' ? 'text' : 'decimal'}
    placeholder=${ifDefined(example?.toString())} .value=${text} @input=${type} />`;
}
