import { html, nothing, type TemplateResult } from 'lit';
import { repeat } from 'lit/directives/repeat.js';
import type { Abuser, Hit, Report, Trial } from '../../../web/core/generated/tune.ts';
import { countAndShare, number, stretch, table } from '../../../web/tune/parts.ts';
import { rateOf, rateText } from './rate.ts';
import type { Tuner } from './tuner.ts';

/** The buttons that act on one caller. */
export type Actions = (caller: string) => TemplateResult;

export function hitTable(hits: Hit[], actions: Actions): TemplateResult {
  const delays = hits.some((hit) => hit.delayed);
  const row = (hit: Hit): TemplateResult => html`<tr>
    <th scope="row">${hit.caller} ${hit.abuser ? html`<span class="tag">abuser</span>` : nothing}
      ${hit.would_refuse ? html`<span class="muted">dry run: ${number(hit.would_refuse)}</span>` : nothing}</th>
    <td class="number">${number(hit.requests)}</td>
    <td class="number">${countAndShare(hit)}</td>
    ${delays ? html`<td class="number">${number(hit.delayed)}</td>` : nothing}
    <td>${stretch(hit)}</td>
    <td class="cut" title=${hit.routes.map(({ route, requests }) => `${route}: ${number(requests)}`).join('\n')}>${hit.routes[0]?.route}</td>
    <td class="cut" title=${hit.agent ?? ''}>${hit.agent}</td>
    <td>${actions(hit.caller)}</td>
  </tr>`;
  const head = html`<th>Caller</th><th class="number">Requests</th><th class="number">Refused</th>
    ${delays ? html`<th class="number">Delayed</th>` : nothing}<th>When (UTC)</th><th>Mostly</th><th>User agent</th><th>Mark as</th>`;
  return table(
    'Callers that are hit',
    head,
    repeat(hits, (hit) => hit.caller, row),
  );
}

export function candidateTable(tuner: Tuner, { candidates = [], abusers, peak }: Report): TemplateResult {
  const current = tuner.choice.file ? '' : rateText(tuner.choice.rate);
  const ifAbusers = (cell: TemplateResult): TemplateResult | typeof nothing => (abusers.length > 0 ? cell : nothing);
  const figures = (trial: Partial<Trial>): TemplateResult => html`
    ${ifAbusers(html`<td class="number">${trial.abusers ? countAndShare(trial.abusers) : 0}</td>`)}
    <td class="number">${trial.others ? countAndShare(trial.others) : 0}</td>
    <td class="number">${number(trial.others_hit)}</td>
    <td class="number">${number(trial.peak?.per_s)}</td>
    <td class="number">${number(trial.peak?.per_min)}</td>`;
  const row = (trial: Trial, index: number): TemplateResult => html`<tr>
    <th scope="row">
      <button aria-pressed=${rateText(rateOf(trial)) === current} @click=${() => tuner.choose(rateOf(trial))}>${trial.terms?.message}</button>
      <span class="muted">${trial.why?.message}${index === 0 ? ', recommended' : ''}</span>
    </th>
    ${figures(trial)}
  </tr>`;
  const head = html`<th>Limit</th>${ifAbusers(html`<th class="number">Abusers refused</th>`)}
    <th class="number">${abusers.length > 0 ? 'Others refused' : 'Refused'}</th>
    <th class="number">${abusers.length > 0 ? 'Others hit' : 'Callers hit'}</th>
    <th class="number">Peak a second</th><th class="number">Peak a minute</th>`;
  return table(
    'Candidate limits',
    head,
    html`${candidates.map(row)}<tr><th scope="row">No limit</th>${figures({ peak })}</tr>`,
  );
}

/** Callers marked as good are listed too, since no other table has them and the mark must be there to take away. */
export function abuserTable(abusers: Abuser[], kept: string[], actions: Actions): TemplateResult {
  const reasons = new Map(abusers.map(({ caller, why }) => [caller, why.message]));
  for (const caller of kept) reasons.set(caller, 'marked as good, so no candidate refuses it');
  const row = ([caller, why]: [string, string]): TemplateResult =>
    html`<tr><th scope="row">${caller}</th><td class="prose">${why}</td><td>${actions(caller)}</td></tr>`;
  return table(
    'Abusers and marked callers',
    html`<th>Caller</th><th>Why</th><th>Mark as</th>`,
    repeat(reasons, ([caller]) => caller, row),
  );
}
