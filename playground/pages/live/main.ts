import { type CSSResultGroup, html, LitElement, nothing, type TemplateResult, unsafeCSS } from 'lit';
import { keyed } from 'lit/directives/keyed.js';
import { core } from '../../../web/core/client.ts';
import type { LiveAPI } from '../../../web/core/generated/wasmapi.ts';
import { english } from '../../../web/core/messages.ts';
import '../../../web/response/response.ts';
import { messageOf } from '../../../web/core/runner.ts';
import { inWords } from '../../../web/scenario.ts';
import { controlStyles } from '../../../web/styles.ts';
import './code.ts';
import { readSettings, settingsFields } from './form.ts';
import styles from './live.css';
import { control, KEY, openSandbox, type Sandbox } from './mock.ts';
import { type Attempt, LiveRun } from './run.ts';

type Part = TemplateResult | typeof nothing;

const LOCAL = 'http://127.0.0.1:8429/';
const FIRST_API = 'bucket-api';
/** Shorter waits are over before anyone could skip them. */
const SKIPPABLE_SECONDS = 2;

class LivePage extends LitElement {
  static override styles: CSSResultGroup = [controlStyles, unsafeCSS(styles)];

  #looked = false;
  #sandbox?: Sandbox;
  #apis: LiveAPI[] = [];
  #api?: LiveAPI;
  #run?: LiveRun;
  #selected?: Attempt;
  #error?: Error;
  #notice = '';

  override firstUpdated(): void {
    void this.#act(async () => {
      this.#sandbox = await openSandbox();
      if (this.#sandbox) this.#apis = await core.call('live.apis', {});
      this.#api = this.#apis.find(({ name }) => name === FIRST_API);
      this.#looked = true;
    });
  }

  /** Every action shows its result, or why it failed. */
  async #act(action: () => Promise<void> | void): Promise<void> {
    [this.#error, this.#notice] = [undefined, ''];
    try {
      await action();
    } catch (cause) {
      this.#error = cause as Error;
    }
    this.requestUpdate();
  }

  #clear(): void {
    this.#run?.stop();
    [this.#run, this.#selected] = [undefined, undefined];
  }

  #send(event: SubmitEvent, url: string, api: LiveAPI): void {
    event.preventDefault();
    if (this.#run?.running) return;
    this.#clear();
    this.#run = new LiveRun(url, api, readSettings(event.target as HTMLFormElement, api), () => this.requestUpdate());
  }

  async #reset(url: string): Promise<void> {
    this.#clear();
    await control(url, 'reset');
    this.#notice = 'The budgets are full again, and the clock is back to now.';
  }

  #choose(event: Event): void {
    this.#clear();
    this.#api = this.#apis[(event.target as HTMLSelectElement).selectedIndex];
  }

  override render(): TemplateResult {
    return html`${this.#sandbox && this.#api ? this.#console(this.#sandbox, this.#api) : this.#withoutMock()}
      <rs-client-code .api=${this.#api?.name} .sandbox=${this.#sandbox?.url ?? `${LOCAL}mock/`}></rs-client-code>`;
  }

  #withoutMock(): Part {
    if (this.#error) return this.#fault();
    if (!this.#looked) return html`<p class="muted">Looking for the mock…</p>`;
    return html`<section class="card">
      <h2>Start the mock first</h2>
      <p>This copy of the site is only files, so there is no API here to call. In a clone of ratescope, run:</p>
      <pre tabindex="0" role="group" aria-label="Command"><code>./build.sh serve</code></pre>
      <p>Then open <a href="${LOCAL}live/">${LOCAL}live/</a>. To mock a scenario of your own, run
        <code>ratescope mock FILE</code>.</p>
    </section>`;
  }

  #fault(): Part {
    const error = this.#error ?? this.#run?.error;
    if (!error) return nothing;
    const advice = error instanceof TypeError ? 'The server did not answer. Start it again, or reload this page.' : '';
    // The form has one client, so the place after a field's name says nothing.
    const fault = messageOf(error);
    const said = inWords(fault, String(fault.params?.label).split(' (')[0]).message;
    return html`<p class="error" role="alert">${advice || said}</p>`;
  }

  #console(sandbox: Sandbox, api: LiveAPI): TemplateResult {
    const [url, run] = [sandbox.url + api.name, this.#run];
    // A preset's further servers are mounted as NAME-2 and so on.
    const [preset, number] = api.name.split(/-(?=\d+$)/);
    const mocked = number ? `${preset} --server ${number}` : preset;
    const option = ({ name, server }: LiveAPI): TemplateResult =>
      html`<option value=${name} ?selected=${name === FIRST_API}>${name}: ${server}</option>`;
    const expiry =
      sandbox.expires && `This sandbox is yours alone, until ${new Date(sandbox.expires).toLocaleString()}.`;
    return html`<form class="card" @submit=${(event: SubmitEvent) => this.#act(() => this.#send(event, url, api))}>
        <div class="fields">
          <label class="api">API
            <select @change=${(event: Event) => this.#act(() => this.#choose(event))}>${this.#apis.map(option)}</select>
          </label>
          ${keyed(api, settingsFields(api))}
        </div>
        <p class="muted">Limits: ${api.limits.map((limit) => english.say(limit)).join('; ')}.
          ${api.cost > 1 ? 'Each request is given a cost, so that a few reach the limit.' : ''} ${expiry}</p>
        <div class="row">
          <button class="primary" aria-disabled=${run?.running ?? false}>Send requests</button>
          <button type="button" aria-disabled=${!run?.running} @click=${() => run?.stop()}>Stop</button>
          <button type="button" @click=${() => this.#act(() => this.#reset(url))}>Reset the mock</button>
          <span role="status">${this.#status()}</span>
        </div>
      </form>
      ${this.#fault()} ${run ? this.#results(run) : nothing}
      <p>
        Next: <a href="../index.html#preset=${preset}">compare every strategy on this API</a>, or
        <a href="../extension/index.html">get the extension</a> to watch your own app’s requests.
      </p>
      <h2>Test your own client</h2>
      <p>This starts the mock, runs your command with its address in <code>RATESCOPE_URL</code>, and fails if the retries go wrong.</p>
      <pre tabindex="0" role="group" aria-label="Test command"><code>ratescope mock ${mocked} -- npm test</code></pre>
      <h2>From a terminal</h2>
      <pre tabindex="0" role="group" aria-label="curl command"><code>curl -i -H 'Authorization: Bearer ${KEY}' ${url}${api.route}</code></pre>`;
  }

  /** Only the end is announced; a tally that changes with every response would drown a screen reader. */
  #status(): Part {
    const tally = this.#run?.tally;
    if (!tally) return html`${this.#notice}`;
    return html`<strong aria-hidden=${this.#run?.running ? 'true' : 'false'}>${english.say(tally)}</strong>`;
  }

  #wait(run: LiveRun): Part {
    if (run.waiting < SKIPPABLE_SECONDS) return nothing;
    const skip = (): void => {
      run.skipWait();
      this.renderRoot.querySelector<HTMLElement>('.primary')?.focus();
    };
    return html`<p class="row wait">
      <span>The next request goes in ${english.duration(Math.ceil(run.waiting))}.</span>
      <button type="button" @click=${() => this.#act(skip)}>Move the mock's clock past the wait</button>
    </p>`;
  }

  #results(run: LiveRun): Part {
    if (run.attempts.length === 0) return nothing;
    const answered = run.attempts.filter(({ diagnosis }) => diagnosis);
    const shown = this.#selected ?? answered.find(({ diagnosis }) => diagnosis?.cause !== 'none') ?? answered.at(-1);
    return html`${this.#wait(run)}
      <div class="results">
        <section>
          <h2>Requests</h2>
          <div class="log" tabindex="0" role="group" aria-label="Requests">
            <table>
              <thead><tr><th>Job</th><th>Try</th><th>Sent at</th><th>Response</th><th>Then</th></tr></thead>
              <tbody>${run.attempts.map((attempt) => this.#row(attempt, attempt === shown, run.running))}</tbody>
            </table>
          </div>
        </section>
        ${
          shown &&
          html`<section>
            <h2>Job ${shown.job}, try ${shown.try}</h2>
            <rs-response .diagnosis=${shown.diagnosis}></rs-response>
          </section>`
        }
      </div>`;
  }

  #row(attempt: Attempt, isShown: boolean, running: boolean): TemplateResult {
    const { job, at, diagnosis, fate } = attempt;
    const select = (): void => {
      this.#selected = attempt;
    };
    const [kind, sign] = diagnosis?.cause === 'none' ? ['admitted', '✓'] : ['refused', '✕'];
    const response = diagnosis
      ? html`<button type="button" class=${kind} aria-pressed=${isShown} @click=${() => this.#act(select)}
          aria-label="${diagnosis.status}: explain job ${job}, try ${attempt.try}">${sign} ${diagnosis.status}</button>`
      : html`<span class="muted">${running ? 'waiting' : 'aborted'}</span>`;
    return html`<tr class=${isShown ? 'shown' : ''}>
      <td>${job}</td><td>${attempt.try}</td><td>${english.duration(at)}</td><td>${response}</td>
      <td>${fate && english.say(fate)}</td>
    </tr>`;
  }
}

customElements.define('rs-live-page', LivePage);
