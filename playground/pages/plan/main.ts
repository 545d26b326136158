import { type CSSResultGroup, html, LitElement, nothing, type TemplateResult, unsafeCSS } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { core } from '../../../web/core/client.ts';
import type { Columns } from '../../../web/core/generated/plan.ts';
import { english, type Message } from '../../../web/core/messages.ts';
import { messageOf, Runner } from '../../../web/core/runner.ts';
import { progressOf } from '../../../web/figure/progress.ts';
import { readText } from '../../../web/read-text.ts';
import { controlStyles } from '../../../web/styles.ts';
import type { FileReceiver } from '../../shell/handover.ts';
import { example, fields, keepInAddress, requestOf, type Typed, typedInAddress } from './fields.ts';
import styles from './plan.css';
import { planInFiguresAndCode, planInWords } from './result.ts';

type Part = TemplateResult | typeof nothing;
type TextField = keyof typeof fields;

const commonFields: TextField[] = ['limits', 'costs', 'latency'];
const rareFields: TextField[] = ['spent', 'resets', 'workers', 'max_in_flight', 'latency_per_token', 'max_tokens'];
/** The core refuses a longer file and names the limit, so the rest need not be read. */
const maxFileBytes = 1 << 27;
/** Half-typed values are not worth an error. */
const typingPauseMs = 350;

@customElement('rs-plan-page')
export class PlanPage extends LitElement implements FileReceiver {
  static override styles: CSSResultGroup = [controlStyles, unsafeCSS(styles)];

  @state() private typed: Typed = typedInAddress();
  @state() private file?: Columns & { name: string; text: string };
  /** Why the last file was not taken. */
  @state() private fileError?: string;
  @query('input[type=file]') private chooser!: HTMLInputElement;
  @query('details') private rare!: HTMLDetailsElement;
  readonly #run = new Runner(this, 'plan', () => this.#unfoldIf(!!this.#errorAt(...rareFields)));
  #pause?: ReturnType<typeof setTimeout>;

  constructor() {
    super();
    core.preferFull();
    this.#plan();
  }

  override firstUpdated(): void {
    this.#unfoldIf(rareFields.some((name) => this.typed[name]));
  }

  #unfoldIf(needed: boolean): void {
    this.rare.open ||= needed;
  }

  async receive([file]: File[]): Promise<void> {
    if (!file) return;
    try {
      const text = await readText(file.slice(0, maxFileBytes));
      const columns = await core.call('plan.columns', { csv: text });
      const before = this.#isGuessed ? example.costs : this.typed.costs;
      [this.file, this.fileError] = [{ ...columns, name: file.name, text }, undefined];
      this.#edit({ costs: columns.cost || before });
    } catch (cause) {
      this.fileError = `${file.name}: ${messageOf(cause).message}`;
    }
  }

  #removeFile(): void {
    const wasGuessed = this.#isGuessed;
    [this.file, this.fileError] = [undefined, undefined];
    this.#edit(wasGuessed ? { costs: example.costs } : {});
  }

  #edit(changes: Partial<Typed>, delayMs = 0): void {
    this.typed = { ...this.typed, ...changes };
    clearTimeout(this.#pause);
    this.#pause = setTimeout(() => this.#plan(), delayMs);
    keepInAddress(this.typed);
  }

  #plan(): void {
    this.#run.run(requestOf(this.typed, this.file?.text));
    this.requestUpdate();
  }

  #errorAt(...inputs: string[]): Message | undefined {
    const { error } = this.#run;
    return inputs.includes(String(error?.params?.input)) ? error : undefined;
  }

  #field(name: TextField): TemplateResult {
    const { label, hint, placeholder, lines } = fields[name];
    const [value, error, described] = [this.typed[name], this.#errorAt(name), `${name}-about`];
    const type = (event: Event): void =>
      this.#edit({ [name]: (event.target as HTMLInputElement).value }, typingPauseMs);
    const box = lines
      ? html`<textarea id=${name} rows=${lines} spellcheck="false" aria-invalid=${!!error} aria-describedby=${described}
          .value=${value} @input=${type}></textarea>`
      : html`<input id=${name} placeholder=${placeholder ?? nothing} autocomplete="off" aria-invalid=${!!error}
          aria-describedby=${described} .value=${value} @input=${type} />`;
    return html`<div>
      <label for=${name}>${label}</label>${box}
      <div id=${described}>
        ${error ? html`<p class="error" role="alert">${error.message}</p>` : hint && html`<small>${hint}</small>`}
        ${name === 'costs' ? this.#guess() : nothing}
      </div>
    </div>`;
  }

  /** Whether the cost is still the one that was guessed from the file. */
  get #isGuessed(): boolean {
    return !!this.file?.cost && this.typed.costs === this.file.cost;
  }

  #guess(): Part {
    if (!this.file) return nothing;
    const { cost, unused } = this.file;
    if (!cost && this.typed.costs === example.costs)
      return html`<p class="guess" role="status">
        <b>This is only an example</b>, and not from the file.
        ${unused.length > 0 ? `Its columns of numbers are: ${unused.join(', ')}.` : nothing}
      </p>`;
    if (!this.#isGuessed) return nothing;
    if (this.file.estimated)
      return html`<p class="guess" role="status">
        <b>This is an estimate</b> from each job’s text, and from its max_tokens for the output.
      </p>`;
    return html`<p class="guess" role="status">
      <b>This is a guess</b> from the names of the columns. Correct it if it is wrong.
      ${unused.length > 0 ? `It leaves out: ${unused.join(', ')}.` : nothing}
    </p>`;
  }

  #jobs(): TemplateResult {
    const { file } = this;
    const choose = (): void => {
      void this.receive([...(this.chooser.files ?? [])]);
      this.chooser.value = '';
    };
    const error = this.fileError ?? (file && this.#errorAt('csv', 'jobs')?.message);
    const columns = file?.names.length ? `Columns: ${file.names.join(', ')}.` : 'It has no header.';
    const opened =
      file && html`<p class="file"><b>${file.name}</b><br />Rows: ${english.number(file.rows)}. ${columns}</p>`;
    return html`${opened ?? this.#field('jobs')}
      <div>
        <div class="row">
          <button type="button" @click=${() => this.chooser.click()}>${file ? 'Open another' : 'Open a CSV or JSONL of jobs'}</button>
          ${file ? html`<button type="button" @click=${this.#removeFile}>Use a number of jobs</button>` : nothing}
        </div>
        <input type="file" hidden @change=${choose} />
        ${error ? html`<p class="error" role="alert">${error}</p>` : nothing}
      </div>`;
  }

  #form(): TemplateResult {
    const tick = (event: Event): void =>
      this.#edit({ returned: (event.target as HTMLInputElement).checked ? 'yes' : '' });
    return html`<form class="panel-form" aria-label="The batch" @submit=${(event: Event) => event.preventDefault()}>
      ${this.#jobs()} ${commonFields.map((name) => this.#field(name))}
      <details>
        <summary>Workers, max_tokens, quotas and more</summary>
        <div class="rare">
          ${rareFields.map((name) => this.#field(name))}
          <label><input type="checkbox" .checked=${!!this.typed.returned} @change=${tick} /> What is not used comes back</label>
        </div>
      </details>
    </form>`;
  }

  #state(): Part {
    const { busy, cancelled, error, progress, value } = this.#run;
    const again = html`<button @click=${this.#plan}>Plan again</button>`;
    if (progress !== undefined) return progressOf(this.#run, english);
    if (busy) return value ? nothing : html`<p class="muted">Planning…</p>`;
    if (cancelled) return html`<p role="status">Cancelled. ${again}</p>`;
    if (!error) return nothing;
    if (!error.params?.input) return html`<p class="error" role="alert">${error.message} ${again}</p>`;
    return html`<p class="muted">Correct the marked field to see its plan. ${value ? 'This is the last one that worked.' : ''}</p>`;
  }

  override render(): TemplateResult {
    const { value, busy, error, cancelled } = this.#run;
    const kind = error || cancelled ? 'outdated' : '';
    return html`<div class="top">
        ${this.#form()}
        <section aria-label="Answer" aria-busy=${busy}>${this.#state()}<div class=${kind}>${value && planInWords(value)}</div></section>
      </div>
      <div class=${kind} aria-busy=${busy}>${value && planInFiguresAndCode(value)}</div>`;
  }
}
