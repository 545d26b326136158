import { html, nothing, type TemplateResult } from 'lit';
import type { Difference } from '../core/generated/plain.ts';

/** Lists the ways in which a file does not limit the same requests as its policy. */
export function differenceList(differences: Difference[], subject = 'This file does'): TemplateResult | typeof nothing {
  if (!differences.length) return nothing;
  const item = ({ says, example }: Difference): TemplateResult =>
    html`<li>${says.message}${example ? html`<br />For example: <code>${example}</code>` : nothing}</li>`;
  return html`<section class="differences" role="alert">
    <p class="answer">${subject} not limit the same requests as the policy.</p>
    <ul>${differences.map(item)}</ul>
  </section>`;
}
