import { css, html, LitElement, nothing, type TemplateResult, unsafeCSS } from 'lit';
import { customElement, property } from 'lit/decorators.js';
import type { Note, Trap } from '../core/generated/config.ts';
import type { Imported } from '../core/generated/gateway.ts';
import type { Scenario } from '../scenario.ts';
import { controlStyles } from '../styles.ts';
import gatewayCss from './gateway.css';
import './patch-button.ts';

/** Sentences past these are folded, so that the figure stays near. */
const mostShown = 3;
const mostLinesNamed = 8;

function placeOf({ file, line, more_lines }: Note): TemplateResult | typeof nothing {
  if (!line) return nothing;
  const numbers = [line, ...(more_lines ?? [])];
  const rest = numbers.length > mostLinesNamed ? ', …' : '';
  const lines = `${more_lines ? 'Lines' : 'Line'} ${numbers.slice(0, mostLinesNamed).join(', ')}${rest}`;
  return html`<span class="place">${file ? `${file}, ${lines.toLowerCase()}` : lines}</span> `;
}

function noteItem(note: Note): TemplateResult {
  return html`<li>${placeOf(note)}${note.says.message}</li>`;
}

function trapItem(trap: Trap, imported: Imported): TemplateResult {
  return html`<li>
    <span class="severity ${trap.severity}-trap">${trap.severity}</span> ${placeOf(trap)}${trap.says.message}
    <span class="fix"><b>Fix:</b> ${trap.fix.message} <span class="place">${trap.code}</span></span>
    ${trap.edits ? html`<rs-patch-button .imported=${imported} .edits=${trap.edits}></rs-patch-button>` : nothing}
  </li>`;
}

function section(kind: string, heading: string, items: TemplateResult[]): TemplateResult | typeof nothing {
  if (!items.length) return nothing;
  return html`<div class=${kind}>
    <h2>${heading}</h2>
    <ul>${items.slice(0, mostShown)}</ul>
    <details ?hidden=${items.length <= mostShown}>
      <summary>${items.length - mostShown} more</summary>
      <ul>${items.slice(mostShown)}</ul>
    </details>
  </div>`;
}

/** What is unknown about an imported configuration, its traps, and what it does. It reports `reimport` to ask for the dialog. */
@customElement('rs-gateway-notes')
export class GatewayNotes extends LitElement {
  @property({ attribute: false }) imported!: Imported;
  /** Set once the scenario's limits are no longer the configuration's. What was said of those is then folded away. */
  @property({ attribute: false }) edited = false;
  @property({ attribute: false }) scenario?: Scenario;

  static override styles = [
    controlStyles,
    unsafeCSS(gatewayCss),
    css`
      :host { display: block; margin-bottom: 0.8em; }
      section { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24em, 100%), 1fr)); gap: 0.6em 1.2em; }
      div { padding-inline-start: 0.8em; border-inline-start: 3px solid var(--rs-admitted); }
      .traps { border-color: var(--rs-retried); }
      .unknown { border-color: var(--rs-muted); border-inline-start-style: dashed; }
      h2 { font-size: 1em; }
      summary { color: var(--rs-accent); }
      ul { max-width: 70em; padding: 0; list-style: none; }
      .traps li { margin-block: 0.5em; }
      .place { margin-inline-end: 0.2em; color: var(--rs-muted); font: 0.88em var(--rs-mono); }
      .fix { display: block; }
      .severity { padding: 0 0.4em; border: 1px dotted var(--rs-muted); border-radius: var(--rs-radius); font-size: 0.88em; }
      .warning-trap { border: 1px solid var(--rs-retried); }
      .error-trap { border: 2px solid var(--rs-refused); font-weight: 600; }
    `,
  ];

  override render(): TemplateResult {
    const { title, explanation, traps, unmodelled } = this.imported;
    const sections = html`${this.#choices()}<section>
      ${section('unknown', `Unknown (${unmodelled.length})`, unmodelled.map(noteItem))}
      ${section(
        'traps',
        `Traps (${traps.length})`,
        traps.map((trap) => trapItem(trap, this.imported)),
      )}
      ${section('explanation', title ? `What this ${title} configuration does` : 'Notes', explanation.map(noteItem))}
    </section>`;
    if (!this.edited) return sections;
    return html`<p><rs-patch-button .imported=${this.imported} .scenario=${this.scenario}></rs-patch-button></p>
    <details>
      <summary>You have changed the limits. Show what was said of the ${title} configuration as imported</summary>
      ${sections}
    </details>`;
  }

  #choices(): TemplateResult {
    const { sites, site, placeholders } = this.imported;
    const reopen = (): boolean => this.dispatchEvent(new Event('reimport', { bubbles: true }));
    const ofSites = site ? 'Show another site…' : `Show one of the ${sites.length} sites…`;
    return html`<p class="row" ?hidden=${sites.length < 2 && !placeholders}>
      ${sites.length > 1 ? html`<button @click=${reopen}>${ofSites}</button>` : nothing}
      ${placeholders ? html`<button @click=${reopen}>Set the template’s values…</button>` : nothing}
    </p>`;
  }
}
