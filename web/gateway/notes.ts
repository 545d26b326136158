import { css, html, LitElement, nothing, type TemplateResult, unsafeCSS } from 'lit';
import { customElement, property } from 'lit/decorators.js';
import type { Note } from '../core/generated/config.ts';
import type { Imported } from '../core/generated/gateway.ts';
import { controlStyles } from '../styles.ts';
import gatewayCss from './gateway.css';

/** Sentences past these are folded, so that the figure stays near. */
const mostShown = 3;

function itemOf({ file, line, more_lines, says }: Note): TemplateResult {
  const lines = more_lines ? `Lines ${[line, ...more_lines].join(', ')}` : `Line ${line}`;
  const place = file ? `${file}, ${lines.toLowerCase()}` : lines;
  return html`<li>${line ? html`<span class="place">${place}</span> ` : nothing}${says.message}</li>`;
}

/** What an imported configuration does, its traps, and the lines that the scenario lacks. */
@customElement('rs-gateway-notes')
export class GatewayNotes extends LitElement {
  @property({ attribute: false }) imported!: Imported;
  /** Set once the scenario's limits are no longer the configuration's. What was said of those is then folded away. */
  @property({ attribute: false }) edited = false;

  static override styles = [
    controlStyles,
    unsafeCSS(gatewayCss),
    css`
      :host { display: block; margin-bottom: 0.8em; }
      section { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(24em, 100%), 1fr)); gap: 0.6em 1.2em; }
      div { padding-inline-start: 0.8em; border-inline-start: 3px solid var(--rs-admitted); }
      .traps { border-color: var(--rs-retried); }
      .unmodelled { border-color: var(--rs-muted); border-inline-start-style: dashed; }
      h2 { font-size: 1em; }
      summary { color: var(--rs-accent); }
      ul { max-width: 70em; padding: 0; list-style: none; }
      .place { margin-inline-end: 0.2em; color: var(--rs-muted); font: 0.88em var(--rs-mono); }
    `,
  ];

  override render(): TemplateResult {
    const { title, explanation, traps, unmodelled } = this.imported;
    const section = (kind: string, heading: string, notes: Note[]): TemplateResult =>
      html`<div class=${kind}>
        <h2>${heading}</h2>
        <ul>${notes.slice(0, mostShown).map(itemOf)}</ul>
        <details ?hidden=${notes.length <= mostShown}>
          <summary>${notes.length - mostShown} more</summary>
          <ul>${notes.slice(mostShown).map(itemOf)}</ul>
        </details>
      </div>`;
    const sections = html`<section>${section('explanation', `What this ${title} configuration does`, explanation)}
      ${traps.length ? section('traps', `Traps (${traps.length})`, traps) : nothing}
      ${unmodelled.length ? section('unmodelled', `Not modelled (${unmodelled.length})`, unmodelled) : nothing}</section>`;
    if (!this.edited) return sections;
    return html`<details>
      <summary>You have changed the limits. Show what was said of the ${title} configuration as imported</summary>
      ${sections}
    </details>`;
  }
}
