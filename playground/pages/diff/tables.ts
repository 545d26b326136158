import { html, nothing, type TemplateResult } from 'lit';
import type { Change } from '../../../web/core/generated/diff.ts';
import type { Effect, Hour, Impact, NewlyHit, Row } from '../../../web/core/generated/tune.ts';
import { countAndShare, number, stretch, table } from '../../../web/tune/parts.ts';

export function changeTable(changes: Change[]): TemplateResult {
  const row = ({ where, before, after, example, other }: Change): TemplateResult => html`<tr>
    <th scope="row" class="words">${where.message}</th>
    <td class="words">${before.message}</td>
    <td class="words"><b>${after.message}</b></td>
    <td class="words"><code>${example.text}</code>${other ? html`<br /><code>${other.text}</code>` : nothing}</td>
  </tr>`;
  return table('Changes', html`<th>Where</th><th>Before</th><th>After</th><th>Example</th>`, changes.map(row));
}

const figuresHead = html`<th class="number">Requests</th><th class="number">Refused before</th><th class="number">Refused after</th>`;

function figures({ requests, unknown, refused_before, refused_after }: Effect): TemplateResult {
  const cell = (refused: number): TemplateResult =>
    html`<td class="number">${requests > unknown ? countAndShare({ refused, requests: requests - unknown }) : 'unknown'}</td>`;
  return html`<td class="number">${number(requests)}</td>${cell(refused_before)}${cell(refused_after)}`;
}

export function rowTable({ rows, unknown }: Impact): TemplateResult {
  const row = (row: Row): TemplateResult => html`<tr>
    <th scope="row">${row.plan}</th><td class="words">${row.route}</td>${figures(row)}
    <td class="number">${number(row.callers_newly_hit)}</td>
    ${unknown > 0 ? html`<td class="number">${number(row.unknown)}</td>` : nothing}
  </tr>`;
  const head = html`<th>Plan</th><th>Route</th>${figuresHead}<th class="number">Callers newly hit</th>
    ${unknown > 0 ? html`<th class="number">Unknown</th>` : nothing}`;
  return table('Refusals by plan and route', head, rows.map(row));
}

export function callerTable(hits: NewlyHit[]): TemplateResult {
  const row = (hit: NewlyHit): TemplateResult => html`<tr>
    <th scope="row">${hit.caller}</th><td>${hit.plan}</td>${figures(hit)}<td>${stretch(hit)}</td>
    <td class="cut" title=${hit.routes.map(({ route, requests }) => `${route}: ${number(requests)}`).join('\n')}>${hit.routes[0]?.route}</td>
    <td class="cut" title=${hit.agent ?? ''}>${hit.agent}</td>
  </tr>`;
  const head = html`<th>Caller</th><th>Plan</th>${figuresHead}<th>When (UTC)</th><th>Mostly</th><th>User agent</th>`;
  return table('Callers that are newly hit', head, hits.map(row));
}

/** Refusals in each hour of the day: hollow bars before the change, and solid ones after it. */
export function hourChart(hours: Hour[]): TemplateResult {
  const most = Math.max(...hours.flatMap((hour) => [hour.refused_before, hour.refused_after]), 1);
  const bar = (kind: string, count: number): TemplateResult =>
    html`<span class=${kind} ?hidden=${count === 0} .style=${`height: ${(100 * count) / most}%`}></span>`;
  const column = ({ refused_before, refused_after }: Hour, at: number): TemplateResult => {
    const words = `${String(at).padStart(2, '0')}:00 UTC: ${number(refused_before)} before, ${number(refused_after)} after`;
    return html`<div role="img" aria-label=${words} title=${words} data-hour=${at % 6 === 0 ? `${at}:00` : ''}>
      ${bar('before', refused_before)}${bar('after', refused_after)}</div>`;
  };
  return html`<figure>
    <figcaption class="muted">Refusals by the hour of the day (UTC), up to ${number(most)}:
      <span class="key before"></span> before <span class="key after"></span> after</figcaption>
    <div class="hours">${hours.map(column)}</div>
  </figure>`;
}
