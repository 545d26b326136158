import { html, nothing, type TemplateResult } from 'lit';
import { guard } from 'lit/directives/guard.js';
import type { Plan } from '../../../web/core/generated/plan.ts';
import type { Message } from '../../../web/core/messages.ts';
import '../../../web/figure/player.ts';
import type { Control } from '../../../web/figure/player.ts';
import type { Scenario } from '../../../web/scenario.ts';
import { openInPlayground } from '../../shell/new-tab.ts';
import './code.ts';

const controls: Control[] = ['zoom'];

function section(title: string, sentences: Message[]): TemplateResult | typeof nothing {
  if (sentences.length === 0) return nothing;
  return html`<h2>${title}</h2><ul>${sentences.map(({ message }) => html`<li>${message}</li>`)}</ul>`;
}

/** Draws only the first server, under which the batch does worst. The playground gets them all. */
function figure(scenario: Scenario): TemplateResult {
  return html`<section aria-label=${scenario.name ?? ''}>
    <div class="row heading">
      <h2>${scenario.name}</h2>
      <button aria-label="Open in playground: ${scenario.name}" @click=${() => openInPlayground(scenario)}>Open in playground</button>
    </div>
    <rs-player .scenario=${{ ...scenario, servers: scenario.servers.slice(0, 1) }} .controls=${controls}></rs-player>
  </section>`;
}

export function planInWords({ answer, command, steps, checks, help, notes }: Plan): TemplateResult {
  return html`<p class="lead" role="status">${answer.message}</p>
    <p>${command.intro.message}</p><p><code class="command">${command.line}</code></p>
    ${section('Or send by these rules', steps)} ${section('Checked by simulation', checks)} ${section('What would help most', help)}
    ${section('Also', notes)}`;
}

export function planInFiguresAndCode(plan: Plan): TemplateResult {
  return html`<div class="figures">${guard([plan], () => [plan.scenario, plan.naive_scenario].map(figure))}</div>
    <h2>A client that follows the plan</h2>
    <rs-plan-code .code=${plan.code}></rs-plan-code>`;
}
