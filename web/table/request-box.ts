import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { customElement, property, state } from 'lit/decorators.js';
import { core } from '../core/client.ts';
import type { Explanation } from '../core/generated/table.ts';
import { messageOf } from '../core/runner.ts';
import type { Scenario } from '../scenario.ts';
import { controlStyles } from '../styles.ts';

/** Takes a request as curl or a URL, and says which limits it meets and why. What is typed is kept nowhere. */
@customElement('rs-request-box')
export class RequestBox extends LitElement {
  @property({ attribute: false }) scenario?: Scenario;
  @property({ type: Number }) server = 0;
  @state() private request = '';
  @state() private from = '';
  @state() private answer?: Explanation | string;
  #asked = 0;

  static override styles = [
    controlStyles,
    css`
      .row { align-items: start; }
      label { display: grid; color: var(--rs-muted); font-size: 0.93em; }
      label:first-child { flex: 1 1 18em; }
      textarea { font-family: var(--rs-mono); resize: vertical; }
      p, ul { margin: 0.4em 0; padding: 0; list-style: none; overflow-wrap: anywhere; }
      li { padding-inline-start: 1.3em; text-indent: -1.3em; }
    `,
  ];

  override focus(): void {
    this.renderRoot.querySelector('textarea')?.focus();
  }

  override willUpdate(changed: PropertyValues): void {
    if (!changed.has('answer')) void this.#ask();
  }

  override render(): TemplateResult {
    const onInput = (name: 'request' | 'from') => (event: Event) => {
      this[name] = (event.target as HTMLInputElement).value;
    };
    return html`<div class="row">
        <label>A request, as curl or a URL
          <textarea rows="2" spellcheck="false" autocomplete="off" @input=${onInput('request')}
            placeholder="curl -X POST https://api.example.com/login -H 'X-API-Key: pro_123'"></textarea></label>
        <label>Sent from <input size="16" placeholder="203.0.113.9" @input=${onInput('from')} /></label>
      </div>
      <div role="status">${this.#answer()}</div>`;
  }

  #answer(): TemplateResult | typeof nothing {
    const { answer } = this;
    if (!answer) return nothing;
    if (typeof answer === 'string') return html`<p class="error">${answer}</p>`;
    const limits = answer.limits.map(
      ({ title, met, why }) =>
        html`<li class=${met ? '' : 'muted'}>${met ? '✓ Meets' : '– Not'} ${title.message}: ${why.message}.</li>`,
    );
    return html`<p><b>${answer.headline.message}</b> ${answer.caller.map(({ message }) => message).join(' ')}</p>
      <ul>${limits}</ul>`;
  }

  async #ask(): Promise<void> {
    const [{ scenario, server, request, from }, asked] = [this, ++this.#asked];
    const asking = request.trim() ? core.call('table.request', { scenario, server, request, from }) : undefined;
    const answer = await asking?.catch((cause) => messageOf(cause).message);
    if (asked === this.#asked) this.answer = answer;
  }
}
