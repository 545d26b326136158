import type { RangeChangedEvent } from '@lit-labs/virtualizer';
import { virtualize } from '@lit-labs/virtualizer/virtualize.js';
import { html, LitElement, nothing, type PropertyValues, type TemplateResult, unsafeCSS } from 'lit';
import { customElement, property, query, state } from 'lit/decorators.js';
import type { Report, Row } from '../core/generated/inspect.ts';
import { english } from '../core/messages.ts';
import { retryAt } from './countdown.ts';
import { raise } from './events.ts';
import { clock, isRefusal, label, nameOf, splitUrl } from './labels.ts';
import { Paced } from './paced.ts';
import { bar, icon, OUTCOME_SHAPES, type Part, partStyles } from './parts.ts';
import styles from './request-list.css';
import type { Source } from './source.ts';

const COLUMNS = ['time', 'status', 'request', 'left', 'cause', 'retry'] as const;
/** Rows that have left the screen are kept a while, so that scrolling back shows no gaps. */
const ROWS_REMEMBERED = 500;

function requestCell({
  method,
  url,
  address,
  preflight,
  simulated,
  attempt,
  findings,
  plan,
  unexplained,
}: Row): TemplateResult {
  const { host, path } = splitUrl(url);
  const audited = findings?.length ? label('panel.flagged', { codes: findings.join(', ') }) : '';
  return html`<span class="clipped" title=${url}>${method} ${path} <span class="muted host">${host}</span></span>
    ${address ? html`<span class="tag muted">${address}</span>` : nothing}
    ${plan ? html`<span class="tag muted">${plan}</span>` : nothing}
    ${unexplained ? html`<span class="tag warning" title=${unexplained}>${label('panel.policy.unexplained')}</span>` : nothing}
    ${preflight ? html`<span class="tag muted">${label('panel.preflight')}</span>` : nothing}
    ${simulated ? html`<span class="tag simulated">${label('panel.simulated')}</span>` : nothing}
    ${attempt ? html`<span class="tag warning">${label('panel.try', { attempt })}</span>` : nothing}
    ${audited ? html`<span role="img" aria-label=${audited} title=${audited}>${icon('triangle', 'warning')}</span>` : nothing}`;
}

function leftCell({ limit, remaining }: Row): Part {
  if (remaining === undefined) return nothing;
  if (limit === undefined) return html`${english.number(remaining)}`;
  return html`${bar(remaining, limit)}
    <span class="clipped">${english.number(remaining)}<span class="muted">/${english.number(limit)}</span></span>`;
}

function causeOf({ outcome, cause }: Row): string {
  if (outcome === 'ok') return '';
  return outcome === 'refused' || outcome === 'error' ? nameOf('cause', cause) : nameOf('outcome', outcome);
}

/** The log's requests. Only the rows near the screen are drawn, or even fetched. */
@customElement('rs-request-list')
export class RequestList extends LitElement {
  static override styles = [partStyles, unsafeCSS(styles)];

  @property({ attribute: false }) source!: Source;
  @property({ attribute: false }) ids: number[] = [];
  /** These are shown until the list has fetched its own. */
  @property({ attribute: false }) firstRows: Row[] = [];
  /** Rows change with each report: it finds their retries and faults. */
  @property({ attribute: false }) report?: Report;
  @property({ attribute: false }) selected?: number;
  @property({ attribute: false }) live = false;
  @state() private rows = new Map<number, Row>();
  @query('[role=grid]') private grid!: HTMLElement;
  @query('.head') private head!: HTMLElement;

  #range = { first: 0, last: 0 };
  /** Whether the newest row is kept in view, as it is until the user scrolls away or selects one. */
  #following = true;
  #lastScrollTop = 0;
  readonly #fetching = new Paced(() => this.#fetchRows(), { restMs: 15, restFactor: 0 });

  override focus(): void {
    this.grid.focus();
  }

  protected override updated(changed: PropertyValues<this>): void {
    if (changed.has('ids') || changed.has('report')) this.#fetching.request();
    if (changed.has('selected') && this.selected !== undefined) this.#reveal(this.ids.indexOf(this.selected));
  }

  protected override render(): TemplateResult {
    const drawn = this.#idsInRange().includes(this.selected ?? -1);
    return html`<div
      role="grid"
      tabindex="0"
      aria-label=${label('panel.requests')}
      aria-rowcount=${this.ids.length + 1}
      aria-activedescendant=${drawn ? `row-${this.selected}` : nothing}
      @keydown=${this.#onKey}
      @scroll=${this.#onScroll}
    >
      <div class="head" role="row" aria-rowindex="1">
        ${COLUMNS.map((name) => html`<span role="columnheader" class=${name}>${label(`panel.column.${name}`)}</span>`)}
      </div>
      <div role="rowgroup" @rangeChanged=${this.#onRange}>
        ${virtualize({ items: this.ids, renderItem: (id, index) => this.#row(id, index) })}
      </div>
    </div>`;
  }

  #row(id: number, index: number): TemplateResult {
    const row = this.rows.get(id) ?? this.firstRows.find((first) => first.id === id);
    return html`<div
      role="row"
      id="row-${id}"
      class=${index % 2 ? 'even' : 'odd'}
      data-outcome=${row?.outcome ?? nothing}
      aria-rowindex=${index + 2}
      aria-selected=${id === this.selected}
      @click=${() => raise(this, 'rs-select', id)}
    >
      ${row ? this.#cells(row) : html`<span role="gridcell" class="muted">…</span>`}
    </div>`;
  }

  #cells(row: Row): TemplateResult {
    const tone = row.outcome === 'error' ? 'warning' : row.outcome;
    return html`<span role="gridcell" class="time muted" title=${clock(row.at_ms, 'date')}>
        ${clock(row.at_ms, 'millisecond')}
      </span>
      <span role="gridcell" class="status ${tone}">${icon(OUTCOME_SHAPES[row.outcome])} ${row.status || '–'}</span>
      <span role="gridcell" class="request">${requestCell(row)}</span>
      <span role="gridcell" class="left">${leftCell(row)}</span>
      <span role="gridcell" class="cause ${tone}"><span class="clipped">${causeOf(row)}</span></span>
      <span role="gridcell" class="retry">${this.#retry(row)}</span>`;
  }

  #retry(row: Row): Part | string {
    const until = retryAt(row);
    if (until !== undefined && this.live) return html`<rs-countdown .until=${until}></rs-countdown>`;
    if (row.after_s) return label('panel.after', { time: row.after_s });
    if (row.action === 'backoff') return label('panel.back_off');
    return isRefusal(row) ? label('panel.no_use') : nothing;
  }

  #idsInRange(): number[] {
    return this.ids.slice(Math.max(0, this.#range.first), this.#range.last + 1);
  }

  async #fetchRows(): Promise<void> {
    try {
      const fetched = await this.source.rows(this.#idsInRange());
      const earlier = [...this.rows].slice(-ROWS_REMEMBERED);
      this.rows = new Map([...earlier, ...fetched.map((row): [number, Row] => [row.id, row])]);
    } catch (failure) {
      // A list that has been replaced may still be asking about its closed log.
      if (this.isConnected) raise(this, 'rs-failure', failure as Error);
    }
  }

  override firstUpdated(): void {
    const follow = (): void => {
      this.#following ||= this.grid.scrollHeight <= this.grid.clientHeight;
      if (this.live && this.#following && this.selected === undefined) this.grid.scrollTop = this.grid.scrollHeight;
    };
    new ResizeObserver(follow).observe(this.grid.lastElementChild as Element);
  }

  #onRange({ first, last }: RangeChangedEvent): void {
    this.#range = { first, last };
    this.#fetching.request();
  }

  #onScroll(): void {
    const { scrollTop, scrollHeight, clientHeight } = this.grid;
    const atEnd = scrollHeight - scrollTop - clientHeight < this.head.offsetHeight;
    if (atEnd || scrollTop < this.#lastScrollTop) this.#following = atEnd;
    this.#lastScrollTop = scrollTop;
  }

  #onKey(event: KeyboardEvent): void {
    const page = Math.floor(this.grid.clientHeight / this.head.offsetHeight) - 2;
    const steps: Record<string, number> = {
      ArrowDown: 1,
      ArrowUp: -1,
      PageDown: page,
      PageUp: -page,
      End: Number.POSITIVE_INFINITY,
      Home: Number.NEGATIVE_INFINITY,
    };
    const step = steps[event.key];
    if (step === undefined || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const current = this.ids.indexOf(this.selected ?? -1);
    const firstOnScreen = Math.ceil(this.grid.scrollTop / this.head.offsetHeight);
    const next = current < 0 && Number.isFinite(step) ? firstOnScreen : current + step;
    raise(this, 'rs-select', this.ids[Math.max(0, Math.min(next, this.ids.length - 1))]);
  }

  /** Every row is as high as the heading, which covers the first. */
  #reveal(index: number): void {
    if (index < 0) return;
    const height = this.head.offsetHeight;
    const least = (index + 2) * height - this.grid.clientHeight;
    this.grid.scrollTop = Math.min(Math.max(this.grid.scrollTop, least), index * height);
  }
}
