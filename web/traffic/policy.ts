// The policy that a capture is compared with: the form that takes one, and what the comparison found.
import { type CSSResultGroup, css, html, LitElement, nothing, type TemplateResult } from 'lit';
import { customElement, property, query, state } from 'lit/decorators.js';
import type { Core, Output } from '../core/calls.ts';
import type { Report } from '../core/generated/inspect.ts';
import { decodeShare } from '../share.ts';
import { label } from './labels.ts';
import { icon, type Part, partStyles } from './parts.ts';

export type Policy = Output<'traffic.read_policy'>;
type Download = (url: string) => Promise<string>;

/** The page's own core loads only once a policy may be in hand. */
async function loadCore(): Promise<Core> {
  return (await import('../core/client.ts')).core;
}

export async function isPolicyFile(file: File): Promise<boolean> {
  if (!/\.(json|ya?ml|conf|cfg|toml)$/i.test(file.name) || file.size > 8_000_000) return false;
  const text = await file.text();
  return (await loadCore()).call('traffic.read_policy', { text }).then(
    () => true,
    () => !/\.json$/i.test(file.name),
  );
}

async function downloadHere(url: string): Promise<string> {
  const response = await fetch(url, { credentials: 'omit', signal: AbortSignal.timeout(15_000) });
  if (!response.ok) throw new Error(response.statusText);
  return response.text();
}

/** Follows a share link, an address, or the figure in a docs page, to the policy's own text. */
async function textOf(given: string, download: Download): Promise<string> {
  const address = given.trim();
  if (!/^[a-z-]+:\/\/\S+$/i.test(address)) return given;
  if (address.includes('#s=')) return decodeShare(address);
  const get = (url: string): Promise<string> =>
    download(url).catch(() => Promise.reject(new Error(label('panel.policy.not_fetched'))));
  const text = await get(address);
  if (!/^\s*</.test(text) && !text.includes('<rate-scope')) return text;
  const figure = new DOMParser()
    .parseFromString(text, 'text/html')
    .querySelector('rate-scope:is([share], [src], [preset])');
  const [share, src, preset] = ['share', 'src', 'preset'].map((name) => figure?.getAttribute(name));
  if (share) return decodeShare(share);
  if (src) return get(new URL(src, address).href);
  if (preset) return preset;
  throw new Error(label('panel.policy.not_in_page'));
}

@customElement('rs-policy-form')
export class PolicyForm extends LitElement {
  static override styles: CSSResultGroup = [
    partStyles,
    css`
      :host {
        display: block;
        flex: none;
      }
      form {
        display: grid;
        gap: 0.4em;
        padding: 0.5em 0.6em;
        border-bottom: 1px solid var(--rs-border);
      }
      textarea {
        box-sizing: border-box;
        width: 100%;
        font-family: monospace;
        resize: vertical;
      }
    `,
  ];

  @property({ attribute: false }) download?: Download;
  @property({ attribute: false }) use!: (policy: Policy) => void;
  @state() isOpen = false;
  @state() private isBusy = false;
  @state() private failure?: string;
  @query('textarea') private field?: HTMLTextAreaElement;

  async toggle(): Promise<void> {
    [this.isOpen, this.failure] = [!this.isOpen, undefined];
    await this.updateComplete;
    this.field?.focus();
  }

  async takeFile(file: File): Promise<void> {
    await this.#take(await file.text(), file.name);
  }

  async #take(given: string, name?: string): Promise<void> {
    [this.isBusy, this.failure] = [true, undefined];
    try {
      const text = await textOf(given, this.download ?? downloadHere);
      const policy = await (await loadCore()).call('traffic.read_policy', { text });
      this.use({ ...policy, name: name ?? policy.name });
      this.isOpen = false;
    } catch (failure) {
      [this.isOpen, this.failure] = [true, label('panel.policy.unreadable', { reason: (failure as Error).message })];
    }
    this.isBusy = false;
  }

  #submit(event: Event): void {
    event.preventDefault();
    void this.#take(this.field?.value ?? '');
  }

  protected override render(): Part {
    if (!this.isOpen) return nothing;
    return html`<form @submit=${this.#submit} aria-busy=${this.isBusy}>
      <label for="policy">${label('panel.policy.field')}</label>
      <textarea id="policy" rows="3" spellcheck="false" required></textarea>
      ${this.failure ? html`<p class="refused" role="alert">${this.failure}</p>` : nothing}
      <p class="row">
        <button class="primary" ?disabled=${this.isBusy}>${label('panel.policy.use')}</button>
        <button type="button" @click=${this.toggle}>${label('panel.policy.cancel')}</button>
      </p>
    </form>`;
  }
}

const FINDINGS_SHOWN = 3;

export function policyNotices(
  policy: Policy | undefined,
  result: Report['policy'],
  select: (id?: number) => void,
  remove: () => void,
): Part {
  if (!policy) return nothing;
  const finding = ({ says, proven, requests }: NonNullable<Report['policy']>['findings'][number]): TemplateResult =>
    html`<p class="notice">
      ${proven ? icon('cross', 'refused') : icon('triangle', 'warning')} ${says.message}
      <button class="link" @click=${() => select(requests[0])}>${label('panel.policy.show')}</button>
    </p>`;
  return html`<p class="notice">
      ${label('panel.policy.in_use', { name: policy.name })} ${result?.summary.message}
      ${result?.messages.map(({ message }) => `${message} `)}
      <button class="link" @click=${remove}>${label('panel.policy.remove')}</button>
    </p>
    ${result?.findings.slice(0, FINDINGS_SHOWN).map(finding)}`;
}
