import { type CSSResultGroup, html, LitElement, nothing, type TemplateResult, unsafeCSS } from 'lit';
import { customElement, query, state } from 'lit/decorators.js';
import type { Output } from '../../../web/core/calls.ts';
import { core } from '../../../web/core/client.ts';
import type { Impact, Selection } from '../../../web/core/generated/tune.ts';
import { download } from '../../../web/download.ts';
import '../../../web/gateway/export-dialog.ts';
import type { ExportDialog } from '../../../web/gateway/export-dialog.ts';
import type { Scenario } from '../../../web/scenario.ts';
import { controlStyles } from '../../../web/styles.ts';
import '../../../web/table/editor.ts';
import { chooser, errorOf, namesOf, number, type Part, paragraphs } from '../../../web/tune/parts.ts';
import { readingForm } from '../../../web/tune/reading-form.ts';
import sharedStyles from '../../../web/tune/tune.css';
import { type FileReceiver, kindOf } from '../../shell/handover.ts';
import { Comparer, type SideName } from './comparer.ts';
import styles from './diff.css';
import { callerTable, changeTable, hourChart, rowTable } from './tables.ts';

/** How many callers are listed until all are asked for. */
const firstRows = 10;

const looksOlder = ({ name }: File): number => Number(/old|before|main|current|prod|orig|\.bak/i.test(name));
const looksNewer = ({ name }: File): number => Number(/new|after|next|proposed/i.test(name));
const olderFirst = (a: File, b: File): number =>
  looksOlder(b) - looksOlder(a) || looksNewer(a) - looksNewer(b) || a.lastModified - b.lastModified;

@customElement('rs-diff-page')
export class DiffPage extends LitElement implements FileReceiver {
  static override styles: CSSResultGroup = [controlStyles, unsafeCSS(sharedStyles), unsafeCSS(styles)];

  @state() private showsAll = false;
  @query('rs-export-dialog') private exportDialog!: ExportDialog;
  readonly #comparer = new Comparer(this);

  constructor() {
    super();
    core.preferFull();
  }

  override disconnectedCallback(): void {
    super.disconnectedCallback();
    this.#comparer.close();
  }

  /** Two policies that come together are the old and the new. Any other number is one policy, for the first free side. */
  async receive(files: File[]): Promise<void> {
    const comparer = this.#comparer;
    const kinds = await Promise.all(files.map(kindOf));
    const hasLog = kinds.includes('log');
    const isLog = (_: File, i: number): boolean => kinds[i] === 'log' || (hasLog && kinds[i] === 'unknown');
    const policies = files.filter((file, i) => !isLog(file, i));
    const [before, after] = policies.toSorted(olderFirst);
    if (before && after && policies.length === 2 && !kinds.some((kind) => kind === 'unknown' && !hasLog)) {
      await Promise.all([comparer.open('before', [before]), comparer.open('after', [after])]);
    } else if (before) {
      await comparer.open(comparer.sides.before ? 'after' : 'before', policies);
    }
    if (hasLog) comparer.read(files.filter(isLog));
  }

  #side(name: SideName, title: string, invitation: string): TemplateResult {
    const comparer = this.#comparer;
    const side = comparer.sides[name];
    const isEdited = name === 'after' && !!comparer.edited;
    const label = side?.name ?? (isEdited ? 'A copy' : undefined);
    const count = side?.warnings.length;
    return html`<section class=${label ? 'filled' : ''} aria-label=${title}>
      <h2>${title}</h2>
      <p class=${label ? '' : 'muted'}>${label ?? invitation}${isEdited ? ', edited' : ''}</p>
      <div class="row">
        ${chooser(`Open the ${name === 'before' ? 'old' : 'new'} policy`, name, (files) => comparer.open(name, files), name === 'before' && !side)}
        ${name === 'after' && side && comparer.sides.before ? html`<button @click=${() => comparer.swap()}>Swap the two</button>` : nothing}
      </div>
      ${errorOf(comparer.errors[name])}
      ${count ? html`<details><summary>${count === 1 ? '1 note' : `${count} notes`} on reading it</summary>${paragraphs(side.warnings, 'warning')}</details>` : nothing}
    </section>`;
  }

  #logs(): TemplateResult {
    const comparer = this.#comparer;
    const { logs, reading, errors } = comparer;
    const remove = html`<button @click=${() => comparer.read([])}>${reading ? 'Cancel' : 'Close'}</button>`;
    return html`<section class=${logs.length > 0 ? 'filled' : ''} aria-label="Logs">
      <h2>Logs</h2>
      <p class=${logs.length > 0 ? '' : 'muted'}>${namesOf(logs) || 'Access logs show who is hit. A week of them is best.'}</p>
      <div class="row">
        ${chooser('Open logs', 'log', (files) => comparer.read(files))}${logs.length > 0 ? remove : nothing}
        ${reading ? html`<progress aria-label="Reading" value=${reading.share ?? nothing}></progress>` : nothing}
      </div>
      ${errorOf(errors.logs)}
    </section>`;
  }

  #openingForm(): TemplateResult {
    const comparer = this.#comparer;
    const submit = (event: SubmitEvent): void => {
      event.preventDefault();
      const values = new FormData(event.target as HTMLFormElement);
      const pairs = [...String(values.get('set')).matchAll(/([^\s=]+)\s*=\s*(.*\S)/g)].map(([, name, value]) => [
        name,
        value,
      ]);
      const [site, server] = ['site', 'server'].map((name) => String(values.get(name)).trim());
      void comparer.reopen({ site, server, set: Object.fromEntries(pairs) });
    };
    return html`<details class="reading" ?open=${!!(comparer.errors.before || comparer.errors.after)}>
      <summary>Site, server and template values</summary>
      <form class="panel-form" @submit=${submit} autocomplete="off" spellcheck="false">
        <label>Only this site <input name="site" placeholder="api.example.com" /><small>A host, or a server block or frontend</small></label>
        <label>Server <input name="server" placeholder="number or name" /><small>For a scenario that has several</small></label>
        <label>Values for placeholders <textarea name="set" rows="2" placeholder="RATE=10r/s"></textarea><small>One on each line</small></label>
        <div class="row wide"><button>Open both again</button></div>
      </form>
    </details>`;
  }

  #forms(): TemplateResult {
    const comparer = this.#comparer;
    const { logs, selection, errors, result, sides } = comparer;
    const impact = result?.report.impact;
    const open = !!errors.logs || !!impact?.unknowns?.some(({ why }) => why.message.includes('=FIELD'));
    const read = (chosen: Selection): void => comparer.read(logs, chosen);
    return html`${sides.before || errors.before || errors.after ? this.#openingForm() : nothing}
      ${logs.length > 0 ? readingForm({ selection, fields: impact?.fields ?? [], open, read }) : nothing}`;
  }

  #impact(impact: Impact, csv = ''): TemplateResult {
    const { hit, callers_newly_hit: all } = impact;
    const toggle = (): void => {
      this.showsAll = !this.showsAll;
    };
    const callers = html`${callerTable(this.showsAll ? hit : hit.slice(0, firstRows))}
      <div class="row">
        ${hit.length > firstRows ? html`<button @click=${toggle}>${this.showsAll ? 'Show fewer' : `Show ${number(hit.length - firstRows)} more`}</button>` : nothing}
        <button @click=${() => download('newly-hit.csv', 'text/csv', csv)}>Save ${all > 1 ? `all ${number(all)}` : 'it'} as CSV</button>
      </div>`;
    return html`<h2>Who is newly hit</h2>
      ${hit.length > 0 ? callers : html`<p class="muted">${impact.unknown > 0 ? 'No one, as far as can be told.' : 'No one.'}</p>`}
      <h2>By plan and route</h2>${rowTable(impact)}
      ${impact.refused_before + impact.refused_after > 0 ? html`<h2>When in the day</h2>${hourChart(impact.hours)}` : nothing}`;
  }

  #editor(scenario: Scenario): TemplateResult {
    const comparer = this.#comparer;
    return html`<h2>The new policy</h2>
      <rs-policy-table .scenario=${scenario} @edit=${({ detail }: CustomEvent<Scenario>) => comparer.edit(detail)}></rs-policy-table>`;
  }

  #result({ report, markdown, csv }: Output<'diff.compare'>, after: Scenario): TemplateResult {
    const comparer = this.#comparer;
    const { impact, summary } = report;
    const [first, ...rest] = [...(impact?.summary ?? []), summary];
    const changes = [...report.changes, ...report.notes];
    const exportIt = (): void => {
      this.exportDialog.scenario = after;
      void this.exportDialog.open();
    };
    return html`<div class="result" aria-busy=${comparer.busy}>
      <section aria-label="Answer" class="answer">
        <p class="lead" role="status">${first?.message}</p>${paragraphs(rest)}${paragraphs(impact?.warnings, 'warning')}
      </section>
      ${this.#editor(after)}
      ${impact ? this.#impact(impact, csv) : nothing}
      ${changes.length > 0 ? html`<h2>What changes</h2>${changeTable(changes)}` : nothing}
      <div class="row tools">
        <button class="primary" @click=${exportIt}>Export the new policy</button>
        <button @click=${() => download('change.md', 'text/markdown', markdown)}>Save as Markdown</button>
        ${comparer.edited ? html`<button @click=${() => comparer.edit(undefined)}>Undo the edits</button>` : nothing}
      </div>
      ${impact ? html`<h2>What was read</h2><div class="muted">${paragraphs(impact.reading)}</div>` : nothing}
    </div>`;
  }

  #start(): Part {
    const comparer = this.#comparer;
    if (comparer.sides.before) return nothing;
    const sample = (): void => {
      comparer.openSample().catch((cause: Error) => {
        comparer.errors.result = cause.message;
        this.requestUpdate();
      });
    };
    return html`<p class="row tools"><span>Drop one or two configurations and your logs anywhere on this page, or</span>
      <button @click=${sample}>Open a sample</button></p>`;
  }

  override render(): TemplateResult {
    const { result, after, errors } = this.#comparer;
    return html`<div class="inputs">
        ${this.#side('before', 'Before', 'Today’s gateway configuration, or a scenario.')}
        ${this.#side('after', 'After', 'The changed one. Without it, you edit a copy of the first.')}
        ${this.#logs()}
      </div>
      ${this.#start()}${this.#forms()}${errorOf(errors.result)}${result && after ? this.#result(result, after) : nothing}
      <rs-export-dialog></rs-export-dialog>`;
  }
}
