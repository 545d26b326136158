import { html, nothing, type TemplateResult } from 'lit';
import type { Group, Spread, Usage } from '../../../web/core/generated/tune.ts';
import { countAndShare, number, paragraphs, table } from '../../../web/tune/parts.ts';

/** Each group's recommendation, with its whole answer folded below. */
export function groupTable(groups: Group[]): TemplateResult {
  const row = ({ name, callers, requests, abusers, candidates: [top] }: Group): TemplateResult => html`<tr>
    <th scope="row">${name}</th>
    <td><b>${top?.terms?.message ?? 'none'}</b></td>
    <td class="number">${number(callers)}</td>
    <td class="number">${number(requests)}</td>
    <td class="number">${number(abusers.length)}</td>
    <td class="number">${top ? countAndShare(top.abusers) : nothing}</td>
    <td class="number">${top ? countAndShare(top.others) : nothing}</td>
  </tr>`;
  const head = html`<th>Group</th><th>Limit</th><th class="number">Callers</th><th class="number">Requests</th>
    <th class="number">Abusers</th><th class="number">Theirs refused</th><th class="number">Others refused</th>`;
  const reasons = ({ name, answer, candidates }: Group): TemplateResult =>
    html`<details ?open=${candidates.length === 0}><summary>More about ${name}</summary>${paragraphs(answer)}</details>`;
  return html`${table('A limit for each group', head, groups.map(row))}<div class="answer">${groups.map(reasons)}</div>`;
}

export function usageTable(rows: { name: string; usage?: Usage | null }[]): TemplateResult {
  const cell = (spread?: Spread): TemplateResult =>
    html`<td class="number">${spread && [spread.median, spread.p90, spread.p99, spread.max].map((count) => number(count)).join(' / ')}</td>`;
  return html`<h2>What callers send at their busiest</h2>
    <p class="muted">Each cell has the median caller, the 90th and 99th percentiles, and the busiest.</p>
    ${table(
      'Usage',
      html`<th>Callers</th><th class="number">In a second</th><th class="number">In a minute</th><th class="number">In a day</th>`,
      rows.map(
        ({ name, usage }) =>
          html`<tr><th scope="row">${name}</th>${[usage?.second, usage?.minute, usage?.day].map(cell)}</tr>`,
      ),
    )}`;
}
