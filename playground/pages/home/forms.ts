import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import type { Message } from '../../../web/core/messages.ts';
import { inWords, type Json, type JsonObject, type Path, type Scenario, withValue } from '../../../web/scenario.ts';
import { controlStyles } from '../../../web/styles.ts';
import { inputFor } from './inputs.ts';
import { type Field, fieldsOf, loadSchema, type Schema, sideEffects, withChoice } from './schema.ts';

/** Lists longer than this start with their items folded. */
const unfoldedItems = 3;

/** Spelt as the core's messages spell it: servers[0].limits[1].period. */
function nameOf(path: Path): string {
  return path
    .map((step) => (typeof step === 'number' ? `[${step}]` : `.${step}`))
    .join('')
    .slice(1);
}

/** Forms for the whole scenario, laid out from its JSON Schema. It reports `edit` with the new scenario. */
@customElement('rs-forms')
export class Forms extends LitElement {
  @property({ attribute: false }) scenario!: Scenario;
  @property({ attribute: false }) error?: Message;
  @state() private schema?: Schema;
  /** The field that has the focus: it shows its help, and keeps its text as typed. */
  @state() private active?: { name: string; typed?: string };
  /** The last edit: a fault that names no field is shown there, and so is what else the edit changed. */
  #edited?: { name: string; scenario: Scenario; effects?: string };
  #added?: string;

  static override styles = [
    controlStyles,
    css`
      .fields { display: grid; grid-template-columns: repeat(2, minmax(0, 1fr)); gap: 0.45em 0.6em; align-items: end; }
      .fields > :not(label), label:has(textarea) { grid-column: 1 / -1; }
      label { display: grid; grid-template-columns: minmax(0, 1fr); font-size: 0.93em; }
      label span { color: var(--rs-muted); }
      label:has([type='checkbox']) {
        display: flex; flex-direction: row-reverse; justify-content: start; align-items: center; gap: 0.3em;
        min-height: 28px;
      }
      input:not([type='checkbox']), select { height: 28px; }
      .card { padding: 0.35em 0.6em; border: 1px solid var(--rs-border); border-radius: var(--rs-radius); }
      .card[open] { padding-bottom: 0.6em; }
      .card .card { background: var(--rs-surface); }
      .card > summary { font-weight: 600; overflow-wrap: anywhere; }
      summary { line-height: 24px; }
      .more > summary { color: var(--rs-accent); font-size: 0.93em; }
      .more b { display: block; color: var(--rs-text); font-weight: 400; line-height: 1.3; }
      .error, .effects { margin: 0; }
      .effects { color: var(--rs-retried); }
      .help {
        position: sticky; bottom: -3px; min-height: 3.8em; margin: 0.6em 0 0; padding: 0.4em 0;
        border-top: 1px solid var(--rs-border); background: var(--rs-background); font-size: 0.93em;
      }
      input, select, textarea, button, summary { scroll-margin-bottom: 5em; }
    `,
  ];

  #help = 'Select a field to see what it means. Changes run at once.';

  override async firstUpdated(): Promise<void> {
    this.schema = await loadSchema();
  }

  override willUpdate(changed: PropertyValues<this>): void {
    if (!changed.has('scenario') || this.scenario === this.#edited?.scenario) return;
    // Something else has changed the scenario, so what was being typed is out of date.
    [this.#edited, this.active] = [undefined, this.active && { name: this.active.name }];
  }

  override updated(): void {
    const fault = this.renderRoot.querySelector('.error');
    for (let fold = fault?.closest('details'); fold; fold = fold.parentElement?.closest('details')) fold.open = true;
  }

  override render(): TemplateResult | typeof nothing {
    if (!this.schema) return nothing;
    return html`<div class="fields">${this.#object(this.schema, this.scenario, [])}</div>
      <p class="help muted" aria-live="polite">${this.#help}</p>`;
  }

  #set(path: Path, value: Json | undefined, name: string = nameOf(path), effects?: string): void {
    this.#edited = { name, effects, scenario: withValue(this.scenario, path, value) };
    this.dispatchEvent(new CustomEvent('edit', { detail: this.#edited.scenario }));
  }

  /** The run's fault, if it belongs beside this field: it names the field or an item of it, or none after an edit here. */
  #faultAt(name: string, title: string): string | undefined {
    const { error } = this;
    const field = error?.params?.field;
    if (typeof field !== 'string') return this.#edited?.name === name ? error?.message : undefined;
    const item = field.startsWith(name) ? /^\[(\d+)\]$/.exec(field.slice(name.length)) : null;
    if (!error || (field !== name && !item)) return undefined;
    return inWords(error, item ? `Item ${Number(item[1]) + 1}` : title).message;
  }

  /** Plain fields first, then lists. What is advanced is folded, and a nested object's own advanced fields with it. */
  #object(
    schema: Schema,
    value: JsonObject,
    path: Path,
    extra: TemplateResult | typeof nothing = nothing,
  ): TemplateResult {
    const [plain, lists, advanced]: [TemplateResult[], TemplateResult[], TemplateResult[]] = [[], [], []];
    const inUse: string[] = [];
    const sort = (owner: Schema, values: JsonObject, at: Path): void => {
      for (const field of fieldsOf(owner, values)) {
        const [name, inner] = field;
        if (inner['x-nested']) continue;
        if (inner.type === 'object' && inner['x-when']) {
          plain.push(this.#fold(inner, (values[name] ?? {}) as JsonObject, [...at, name]));
          continue;
        }
        if (inner.type === 'object') {
          sort(inner, (values[name] ?? {}) as JsonObject, [...at, name]);
          continue;
        }
        const isList = inner.items?.type === 'object';
        const drawn = isList
          ? this.#list(inner, Array.isArray(values[name]) ? (values[name] as JsonObject[]) : [], [...at, name])
          : this.#field(owner, values, field, at);
        (inner['x-advanced'] ? advanced : isList ? lists : plain).push(drawn);
        if (inner['x-advanced'] && name in values) inUse.push(inner.title.toLowerCase());
      }
    };
    sort(schema, value, path);
    const more = html`<details class="more">
      <summary>More${schema['x-folded'] && `: ${schema['x-folded']}`}
        ${inUse.length ? html`<b>In use: ${inUse.join(', ')}</b>` : nothing}</summary>
      <div class="fields">${advanced}</div>
    </details>`;
    return html`${plain} ${advanced.length ? more : nothing} ${lists} ${extra}`;
  }

  /** An object that only one choice needs, such as custom headers. */
  #fold(schema: Schema, value: JsonObject, path: Path): TemplateResult {
    return html`<details class="more">
      <summary>${schema.title}</summary>
      <div class="fields">${this.#object(schema, value, path)}</div>
    </details>`;
  }

  #list(schema: Schema, items: JsonObject[], path: Path): TemplateResult {
    const noun = schema.title.toLowerCase();
    const add = (): void => {
      this.#added = nameOf([...path, items.length]);
      this.#set(path, [...items, schema['x-new'] ?? {}]);
    };
    const card = (item: JsonObject, index: number): TemplateResult => {
      const at = [...path, index];
      const remove = html`<div><button @click=${() => this.#set(at, undefined)}>Remove this ${noun}</button></div>`;
      return html`<details class="card" aria-label="${schema.title} ${index + 1}"
        ?open=${index < unfoldedItems || this.#added === nameOf(at)}>
        <summary>${schema.title} ${index + 1}${item.name ? `: ${item.name}` : ''}</summary>
        <div class="fields">
          ${this.#object(schema.items as Schema, item, at, items.length > (schema.minItems ?? 0) ? remove : nothing)}
        </div>
      </details>`;
    };
    return html`${items.map(card)}
      <div><button ?disabled=${items.length === schema.maxItems} @click=${add}>Add a ${noun}</button></div>`;
  }

  #field(owner: Schema, values: JsonObject, [key, schema]: Field, ownerPath: Path): TemplateResult {
    const name = nameOf([...ownerPath, key]);
    const fault = this.#faultAt(name, schema.title);
    const effects = this.#edited?.name === name && this.#edited.effects;
    const set = (value: Json | undefined, typed?: string): void => {
      this.active = { name, typed };
      const chosen = key === owner['x-selector'] && withChoice(owner, values, String(value));
      if (chosen) this.#set(ownerPath, chosen, name, sideEffects(owner, values, chosen));
      else this.#set([...ownerPath, key], value);
    };
    const focus = (): void => {
      this.#help = `${schema.title}: ${schema.description}`;
      this.active = { name };
    };
    const blur = (): void => {
      this.active = undefined;
    };
    const typed = this.active?.name === name ? this.active.typed : undefined;
    return html`<label @focusin=${focus} @focusout=${blur}>
        <span>${schema.title}</span>${inputFor({ schema, value: values[key], invalid: !!fault, typed, set })}
      </label>
      ${fault ? html`<p class="error">${fault}</p>` : nothing}
      ${effects ? html`<p class="effects" role="status">${effects}</p>` : nothing}`;
  }
}
