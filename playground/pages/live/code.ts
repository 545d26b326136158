import { type CSSResultGroup, html, LitElement, type PropertyValues, type TemplateResult, unsafeCSS } from 'lit';
import { controlStyles } from '../../../web/styles.ts';
import bucket from '../../clients/bucket-api.js' with { type: 'text' };
import dailyQuota from '../../clients/daily-quota-api.js' with { type: 'text' };
import minuteAndDay from '../../clients/minute-and-day-api.js' with { type: 'text' };
import tiered from '../../clients/tiered-api.js' with { type: 'text' };
import styles from './live.css';
import { KEY } from './mock.ts';

const clients = [
  { name: 'bucket-api', title: 'Token bucket', route: '/api/v1/operator/search', source: bucket },
  { name: 'minute-and-day-api', title: 'Per minute and per day', route: '/v1/accounts', source: minuteAndDay },
  { name: 'daily-quota-api', title: 'Daily quota', route: '/v1/lookup', source: dailyQuota },
  { name: 'tiered-api', title: 'Layered limits', route: '/v1/data', source: tiered },
] as const;

/** The recommended client for each of the four APIs, with a call that tries it on the mock. */
export class ClientCode extends LitElement {
  static override properties = { api: {}, sandbox: {}, chosen: { state: true }, notice: { state: true } };
  static override styles: CSSResultGroup = [controlStyles, unsafeCSS(styles)];

  /** The API chosen on the page, which this follows where it has a client. */
  declare api?: string;
  declare sandbox: string;
  declare chosen?: (typeof clients)[number];
  declare notice?: string;

  override willUpdate(changed: PropertyValues<this>): void {
    if (changed.has('api')) this.chosen = clients.find(({ name }) => name === this.api) ?? this.chosen;
    if (changed.has('chosen')) this.notice = '';
  }

  async #copy(code: string): Promise<void> {
    try {
      await navigator.clipboard.writeText(code);
      this.notice = 'Copied.';
    } catch {
      this.notice = 'The browser refused. Select the code and copy it.';
    }
  }

  override render(): TemplateResult {
    const { name, route, source } = this.chosen ?? clients[0];
    const code = `${source}
const request = createClient('${this.sandbox}${name}', '${KEY}');
const response = await request('${route}');
console.log(response.status, await response.text());
`;
    const choose = (event: Event): void => {
      this.chosen = clients[(event.target as HTMLSelectElement).selectedIndex];
    };
    return html`<h2>Copy as code</h2>
      <p class="muted">The client that each API's advice calls for. Save it as <code>client.mjs</code> and run it with Node.</p>
      <div class="row">
        <label class="row">Client for
          <select @change=${choose}>
            ${clients.map((client) => html`<option .selected=${client.name === name}>${client.title}</option>`)}
          </select>
        </label>
        <button type="button" @click=${() => this.#copy(code)}>Copy as code</button>
        <span role="status" class="muted">${this.notice}</span>
      </div>
      <pre tabindex="0" role="group" aria-label="The client's code"><code>${code}</code></pre>`;
  }
}

customElements.define('rs-client-code', ClientCode);
