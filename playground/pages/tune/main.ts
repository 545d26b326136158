import { type CSSResultGroup, html, LitElement, nothing, type TemplateResult, unsafeCSS } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { core } from '../../../web/core/client.ts';
import type { Trial } from '../../../web/core/generated/tune.ts';
import { english, type Message } from '../../../web/core/messages.ts';
import '../../../web/gateway/export-dialog.ts';
import type { ExportDialog } from '../../../web/gateway/export-dialog.ts';
import { readText } from '../../../web/read-text.ts';
import { controlStyles } from '../../../web/styles.ts';
import { type LogSource, nameOf } from '../../../web/tune/log.ts';
import type { FileKind, FileReceiver } from '../../shell/handover.ts';
import { openInPlayground } from '../../shell/new-tab.ts';
import { limitForm } from './limit-form.ts';
import './picture.ts';
import { readingForm } from './reading-form.ts';
import { type Actions, abuserTable, candidateTable, hitTable } from './tables.ts';
import styles from './tune.css';
import { type Mark, type Opened, Tuner } from './tuner.ts';

/** How many rows a table has until all are asked for. */
const firstRows = 10;
/** The core refuses a longer policy and names the limit, so the rest need not be read. */
const maxPolicyBytes = 1 << 24;

const errorOf = (text?: string): TemplateResult | typeof nothing =>
  text ? html`<p class="error" role="alert">${text}</p>` : nothing;
const paragraphs = (messages: Message[] = [], kind = ''): TemplateResult[] =>
  messages.map(({ message }) => html`<p class=${kind}>${message}</p>`);
const typed = (event: Event): string => (event.target as HTMLInputElement).value.trim();

function titleOf(source: LogSource): string {
  if (source === 'sample') return 'A made-up sample';
  return source.length > 3 ? `${source.length} files` : source.map(nameOf).join(', ');
}

@customElement('rs-tune-page')
export class TunePage extends LitElement implements FileReceiver {
  static override styles: CSSResultGroup = [controlStyles, unsafeCSS(styles)];

  @state() private picked = '';
  @state() private server = 0;
  @state() private showsAll = { hits: false, abusers: false };
  @query('rs-export-dialog') private exportDialog!: ExportDialog;
  readonly #tuner = new Tuner(this);

  constructor() {
    super();
    core.preferFull();
    // The core loads while a file is chosen. If it cannot, opening the file says why.
    core.call('tune.close', { log: 0 }).catch(() => undefined);
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#tuner.cancel();
    void this.#tuner.opened?.log.close();
  }

  async receive(files: File[], kind: FileKind): Promise<void> {
    const [first] = files;
    if (!first) return;
    if (kind !== 'scenario' && kind !== 'gateway') return this.#open(files);
    this.server = 0;
    const text = await readText(first.slice(0, maxPolicyBytes));
    this.#tuner.choose(this.#tuner.choice.rate, { name: first.name, text });
  }

  /** The sample has none of the fields and routes that were chosen for another log. */
  #open(source: LogSource): Promise<void> {
    this.picked = '';
    return this.#tuner.open(source, source === 'sample' || this.#tuner.source === 'sample' ? {} : undefined);
  }

  #chooser(label: string, kind: FileKind, isPrimary = false): TemplateResult {
    const choose = (event: Event): void => {
      const input = event.target as HTMLInputElement;
      void this.receive([...(input.files ?? [])], kind);
      input.value = '';
    };
    const browse = (event: Event): void => ((event.target as Element).nextElementSibling as HTMLElement).click();
    return html`<button class=${isPrimary ? 'primary' : ''} @click=${browse}>${label}</button>
      <input type="file" name=${kind} hidden ?multiple=${kind === 'log'} @change=${choose} />`;
  }

  #start(): TemplateResult {
    const { opened, opening, source, choice, errors } = this.#tuner;
    const doing = opening?.share === undefined ? 'Working on' : 'Reading';
    const waiting = choice.file && html`<p>${choice.file.name} will be tried on the log that you open.</p>`;
    const invitation = html`<p><b>Drop access logs here</b>, rotated and compressed ones too.</p>
      <p class="muted">nginx, Apache, HAProxy, Caddy, Traefik, Envoy, Kong, IIS, AWS, Cloudflare, Google Cloud, and any JSON or CSV with a
        time and a caller. A whole day gives the best answer.</p>${waiting}`;
    return html`<div class=${opened ? 'start' : 'start empty'}>
        ${opened ? nothing : invitation}
        <div class="row">
          ${this.#chooser('Open logs', 'log', !opened)}
          <button @click=${() => this.#open('sample')}>Open a sample</button>
          <span role="status" class="muted">
            ${opening && source ? `${doing} ${source === 'sample' ? 'the sample' : titleOf(source)}…` : opened && titleOf(opened.source)}
          </span>
          ${opening ? this.#progress(opening.share) : nothing}
        </div>
      </div>
      ${errorOf(errors.reading)}${source ? readingForm(this.#tuner) : nothing}`;
  }

  #progress(share?: number): TemplateResult {
    return html`<progress aria-label="Reading" value=${share ?? nothing}></progress>
      <button @click=${() => this.#tuner.cancel()}>Cancel</button>`;
  }

  /** Whatever asks the core for a scenario can fail, as when it has restarted. */
  async #attempt(work: () => Promise<unknown>): Promise<void> {
    try {
      await work();
    } catch (cause) {
      this.#tuner.errors.limit = (cause as Error).message;
      this.requestUpdate();
    }
  }

  #export({ log }: Opened): Promise<void> {
    return this.#attempt(async () => {
      this.exportDialog.scenario = await log.scenario(this.#tuner.policy);
      await this.exportDialog.open();
    });
  }

  #replay({ log }: Opened, caller: string): Promise<void> {
    return this.#attempt(async () => openInPlayground(await log.scenario(this.#tuner.policy, caller)));
  }

  #actions(opened: Opened): Actions {
    const tuner = this.#tuner;
    return (caller) => {
      const button = (mark: Mark, label: string): TemplateResult =>
        html`<button aria-label="${label}: ${caller}" aria-pressed=${tuner.markOf(caller) === mark}
          @click=${() => tuner.mark(caller, mark)}>${label}</button>`;
      return html`<span class="actions">${button('good', 'Good')}${button('bad', 'Bad')}
        <button aria-label="Open in playground: ${caller}" @click=${() => this.#replay(opened, caller)}>Open in playground</button></span>`;
    };
  }

  #answer({ report, absent }: Opened): TemplateResult {
    const [first, ...rest] = report.answer ?? [];
    const unused = [...absent.stop, ...absent.keep].join(', ');
    return html`<section aria-label="Recommendation" class="answer">
      <p class="lead" role="status">${first?.message}</p>
      ${paragraphs(rest)}${paragraphs(report.warnings, 'warning')}
      ${unused ? html`<p class="warning">This reading of the log has no requests from ${unused}. Your marks are kept for one that has.</p>` : nothing}
    </section>`;
  }

  #pickedCaller(opened: Opened): TemplateResult {
    const { points, sustained_s, burst_s } = opened.picture;
    const point = points.find(({ caller }) => caller === this.picked);
    const pick = (event: Event): void => {
      this.picked = typed(event);
    };
    const facts =
      point &&
      `${english.number(point.requests)} in all, up to ${english.number(point.sustained)} in ${english.duration(sustained_s)}` +
        ` and ${english.number(point.burst)} in ${english.duration(burst_s)}.`;
    return html`<div class="row picked">
      <label>Caller <input list="callers" placeholder="Click a mark, or type" autocomplete="off" spellcheck="false"
        .value=${this.picked} @change=${pick} /></label>
      <datalist id="callers">${points.map(({ caller }) => html`<option value=${caller}></option>`)}</datalist>
      ${this.picked ? html`${this.#actions(opened)(this.picked)}<span class="muted">${facts}</span>` : nothing}
    </div>`;
  }

  #policyFile(name: string, { trials }: Opened, trial: Trial): TemplateResult {
    const pick = (event: Event): void => {
      this.server = (event.target as HTMLSelectElement).selectedIndex;
    };
    const options = trials.map(
      (one) => html`<option .selected=${one === trial}>${one.name ?? one.title.message}</option>`,
    );
    return html`<p><b>${name}</b>: ${trial.title.message}</p>
      ${trials.length > 1 ? html`<label>Server <select @change=${pick}>${options}</select></label>` : nothing}
      ${paragraphs(trial.warnings, 'warning')}`;
  }

  #limit(opened: Opened, trial: Trial): TemplateResult {
    const tuner = this.#tuner;
    const { file } = opened.choice;
    return html`<section class="limit" aria-labelledby="limit">
      <h2 id="limit">${tuner.isRecommended ? 'The recommended limit' : 'Your limit'}</h2>
      ${file ? this.#policyFile(file.name, opened, trial) : limitForm(tuner, opened)}
      ${errorOf(tuner.errors.limit)}
      <div role="status" class="summary">${paragraphs(trial.summary)}</div>
      <div class="row">
        <button class="primary" @click=${() => this.#export(opened)}>Export the configuration</button>
        ${this.#chooser('Try a gateway’s file or a scenario', 'gateway')}
        ${tuner.isRecommended ? nothing : html`<button @click=${() => tuner.recommend()}>Back to the recommendation</button>`}
      </div>
    </section>`;
  }

  /** Cuts a list to its first rows, and gives the button that shows the rest. */
  #folded<Row>(name: 'hits' | 'abusers', rows: Row[]): [Row[], TemplateResult | typeof nothing] {
    const all = this.showsAll[name];
    const toggle = (): void => {
      this.showsAll = { ...this.showsAll, [name]: !all };
    };
    const button = html`<button @click=${toggle}>${all ? 'Show fewer' : `Show ${english.number(rows.length - firstRows)} more`}</button>`;
    return [all ? rows : rows.slice(0, firstRows), rows.length > firstRows ? button : nothing];
  }

  #tables(opened: Opened, trial: Trial): TemplateResult {
    const tuner = this.#tuner;
    const { report, question } = opened;
    const actions = this.#actions(opened);
    const [hits, moreHits] = this.#folded('hits', trial.hit);
    const [abusers, moreAbusers] = this.#folded('abusers', report.abusers);
    const kept = question.keep ?? [];
    const isCut = trial.callers_hit > trial.hit.length;
    return html`<h2>Who is hit</h2>
      ${hits.length > 0 ? hitTable(hits, actions) : html`<p class="muted">No one.</p>`}
      <div class="row">${moreHits}${isCut ? html`<span class="muted">Only the worst ${trial.hit.length} are listed.</span>` : nothing}</div>
      <h2>Candidates</h2>
      <label>Refuse at most <input size="6" .value=${question.max_refused ?? '0.1%'}
        @change=${(event: Event) => tuner.ask({ max_refused: typed(event) })} /> of the requests of those who are not abusers</label>
      ${errorOf(tuner.errors.search)}${candidateTable(tuner, report)}
      <h2>Taken for abusers</h2>
      ${abusers.length > 0 ? nothing : html`<p class="muted">No one. Mark a caller as bad to find the limit that stops it.</p>`}
      ${abusers.length + kept.length > 0 ? abuserTable(abusers, kept, actions) : nothing}
      <div class="row">${moreAbusers}</div>
      <h2>What was read</h2>
      <div class="muted">${paragraphs(report.reading)}</div>`;
  }

  #result(opened: Opened): TemplateResult {
    const { picture, report, trials } = opened;
    const trial = trials[this.server] ?? (trials[0] as Trial);
    const pick = ({ detail }: CustomEvent<string>): void => {
      this.picked = detail;
    };
    return html`<div class="result" aria-busy=${this.#tuner.busy || !!this.#tuner.opening}>
      ${this.#answer(opened)}
      <div class="work">
        <div>
          <rs-caller-picture .picture=${picture} .trial=${trial} .abusers=${new Set(report.abusers.map(({ caller }) => caller))}
            .recommended=${report.candidates?.[0]?.ceiling} .picked=${this.picked} @pick=${pick}></rs-caller-picture>
          ${this.#pickedCaller(opened)}${errorOf(this.#tuner.errors.mark)}
        </div>
        ${this.#limit(opened, trial)}
      </div>
      ${this.#tables(opened, trial)}
    </div>`;
  }

  override render(): TemplateResult {
    const { opened } = this.#tuner;
    return html`${this.#start()}${opened ? this.#result(opened) : nothing}<rs-export-dialog></rs-export-dialog>`;
  }
}
