import { type CSSResultGroup, html, LitElement, nothing, type TemplateResult, unsafeCSS } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import { core } from '../../../web/core/client.ts';
import type { Selection, Trial } from '../../../web/core/generated/tune.ts';
import { english } from '../../../web/core/messages.ts';
import '../../../web/gateway/export-dialog.ts';
import type { ExportDialog } from '../../../web/gateway/export-dialog.ts';
import { controlStyles } from '../../../web/styles.ts';
import type { LogSource } from '../../../web/tune/log.ts';
import { chooser, errorOf, namesOf, type Part, paragraphs } from '../../../web/tune/parts.ts';
import { readingForm } from '../../../web/tune/reading-form.ts';
import styles from '../../../web/tune/tune.css';
import type { FileKind, FileReceiver } from '../../shell/handover.ts';
import { openInPlayground } from '../../shell/new-tab.ts';
import { groupTable, usageTable } from './groups.ts';
import { limitForm } from './limit-form.ts';
import './picture.ts';
import { type Actions, abuserTable, candidateTable, hitTable } from './tables.ts';
import { type Mark, type Opened, type PolicyFile, Tuner } from './tuner.ts';

/** How many rows a table has until all are asked for. */
const firstRows = 10;
const typed = (event: Event): string => (event.target as HTMLInputElement).value.trim();

const titleOf = (source: LogSource): string => (source === 'sample' ? 'A made-up sample' : namesOf(source));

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
    if (files.length === 0) return;
    if (kind !== 'scenario' && kind !== 'gateway') return this.#open(files);
    this.server = 0;
    await this.#tuner.chooseFiles(files);
  }

  /** The sample has none of the fields and routes that were chosen for another log. */
  #open(source: LogSource): Promise<void> {
    this.picked = '';
    return this.#tuner.open(source, source === 'sample' || this.#tuner.source === 'sample' ? {} : undefined);
  }

  #chooser(label: string, kind: FileKind, isPrimary = false): TemplateResult {
    return chooser(label, kind, (files) => this.receive(files, kind), isPrimary);
  }

  #readingForm(): Part {
    const tuner = this.#tuner;
    const { selection, opened, source, errors } = tuner;
    const fields = opened?.report.files.flatMap((file) => file.fields ?? []) ?? [];
    const said = [...(opened?.report.warnings ?? []), ...(opened?.report.answer ?? [])];
    const open = !!errors.reading || said.some(({ code }) => /^tune\.(warn\.(proxy|plans)|answer\.proxies)/.test(code));
    if (!source) return nothing;
    const read = (chosen: Selection): unknown => tuner.open(source, chosen);
    return readingForm({ selection, fields, open, hasGroups: true, read });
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
      ${errorOf(errors.reading)}${opened ? nothing : errorOf(errors.limit)}${this.#readingForm()}`;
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

  #export({ log, report, question }: Opened): Promise<void> {
    return this.#attempt(async () => {
      this.exportDialog.scenario = await (report.groups ? log.advised(question) : log.scenario(this.#tuner.policy));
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
      const replay = html`<button aria-label="Open in playground: ${caller}" @click=${() => this.#replay(opened, caller)}>Open in playground</button>`;
      return html`<span class="actions">${button('good', 'Good')}${button('bad', 'Bad')}
        ${opened.report.groups ? nothing : replay}</span>`;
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

  #policyFile({ name, warnings }: PolicyFile, { trials }: Opened, trial: Trial): TemplateResult {
    const pick = (event: Event): void => {
      this.server = (event.target as HTMLSelectElement).selectedIndex;
    };
    const options = trials.map(
      (one) => html`<option .selected=${one === trial}>${one.name ?? one.title.message}</option>`,
    );
    return html`<p><b>${name}</b>: ${trial.title.message}</p>
      ${trials.length > 1 ? html`<label>Server <select @change=${pick}>${options}</select></label>` : nothing}
      ${paragraphs(warnings, 'warning')}`;
  }

  #limit(opened: Opened, trial: Trial): TemplateResult {
    const tuner = this.#tuner;
    const { file } = opened.choice;
    return html`<section class="limit" aria-labelledby="limit">
      <h2 id="limit">${tuner.isRecommended ? 'The recommended limit' : 'Your limit'}</h2>
      ${file ? this.#policyFile(file, opened, trial) : limitForm(tuner, opened)}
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
    const isCut = trial.callers_hit > trial.hit.length;
    return html`<h2>Who is hit</h2>
      ${hits.length > 0 ? hitTable(hits, actions) : html`<p class="muted">No one.</p>`}
      <div class="row">${moreHits}${isCut ? html`<span class="muted">Only the worst ${trial.hit.length} are listed.</span>` : nothing}</div>
      <h2>Candidates</h2>
      <label>For the tightest fit, refuse at most <input size="6" placeholder="0.1%" .value=${question.max_refused ?? ''}
        @change=${(event: Event) => tuner.ask({ max_refused: typed(event) })} /> of the requests of those who are not abusers</label>
      ${errorOf(tuner.errors.search)}${candidateTable(tuner, report)}
      ${usageTable([{ name: 'All', usage: report.usage }])}${this.#abusers(opened)}`;
  }

  #abusers(opened: Opened): TemplateResult {
    const { report, question } = opened;
    const actions = this.#actions(opened);
    const [abusers, moreAbusers] = this.#folded('abusers', report.abusers);
    const kept = question.keep ?? [];
    return html`<h2>Taken for abusers</h2>
      ${abusers.length > 0 ? nothing : html`<p class="muted">No one. Mark a caller as bad to find the limit that stops it.</p>`}
      ${abusers.length + kept.length > 0 ? abuserTable(abusers, kept, actions) : nothing}
      <div class="row">${moreAbusers}</div>
      <h2>What was read</h2>
      <div class="muted">${paragraphs(report.reading)}</div>`;
  }

  #groups(opened: Opened): Part {
    const tuner = this.#tuner;
    const { groups } = opened.report;
    if (!groups) return html`<h2>What was read</h2><div class="muted">${paragraphs(opened.report.reading)}</div>`;
    const tighten = (event: Event): void =>
      tuner.ask({ tightest: (event.target as HTMLInputElement).checked, max_refused: '' });
    return html`${groupTable(groups)}
      <div class="row">
        <button class="primary" @click=${() => this.#export(opened)}>Export one policy with them all</button>
        ${tuner.selection.group === 'plan' ? this.#chooser('Take the plans from a configuration', 'gateway') : nothing}
        <label><input type="checkbox" .checked=${!!(tuner.question.tightest || tuner.question.max_refused)} @change=${tighten} />
          The tightest fit, with no room to spare</label>
      </div>
      ${errorOf(tuner.errors.limit ?? tuner.errors.mark)}${usageTable(groups)}${this.#abusers(opened)}`;
  }

  #result(opened: Opened): TemplateResult {
    const { picture, report, trials } = opened;
    const trial = trials[this.server] ?? trials[0];
    if (!trial) {
      return html`<div class="result" aria-busy=${this.#tuner.busy || !!this.#tuner.opening}>${this.#answer(opened)}${this.#groups(opened)}</div>`;
    }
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
