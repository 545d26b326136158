import { css, html, LitElement, nothing, type PropertyValues, type TemplateResult } from 'lit';
import { customElement, property, query, state } from 'lit/decorators.js';
import { copyFrom } from '../../../web/copy.ts';
import { core } from '../../../web/core/client.ts';
import type { Embed } from '../../../web/core/generated/docspage.ts';
import type { Figure } from '../../../web/core/generated/figure.ts';
import { messageOf } from '../../../web/core/runner.ts';
import { download } from '../../../web/download.ts';
import { type Outline, roomFor } from '../../../web/embed/room.ts';
import { isOnTheWeb } from '../../../web/on-the-web.ts';
import { encodeShare } from '../../../web/share.ts';
import { controlStyles } from '../../../web/styles.ts';
import { sharedScenario, type Work } from './history.ts';
import { languageNames } from './languages.ts';
import { withTrueNotes } from './notes.ts';

/** The fields of a scenario that can hold something which a docs page withholds. Without any, the core need not be asked. */
const mayBePrivate =
  /"(exempt|when|values|routes|except_routes|costs|docs|proxies|dry_run|upstreams|denied|unknown)":/i;
const views = { '': 'The figure', table: 'The table of plans' };
const themes: Record<string, string> = { '': 'Follow the page', light: 'Light', dark: 'Dark' };
const controlLabels = { play: 'Play', zoom: 'Zoom', send: 'Send a request', sliders: 'Sliders', table: 'Table' };
const allControls = Object.keys(controlLabels);
/** The width of a usual column of docs, for the height of an iframe that cannot size itself. */
const columnWidth = 680;
/** An image cannot wrap, so a phone gets one of its own. */
const imageWidths = { '.svg': columnWidth, '-narrow.svg': 310 };
/** Where a browser knows frame-sizing the page inside sets the height, and elsewhere the attribute does. */
const frameStyle =
  'border:0;frame-sizing:content-height;height:if(supports(frame-sizing:content-height):auto;else:revert-layer)';

function outlineOf({ panels, knobs }: Figure): Outline {
  const charts = panels.reduce((sum, { scene }) => sum + scene.height, 0);
  const characters = panels.map(({ result }) =>
    result.sentences.reduce((sum, { message }) => sum + message.length + 1, 0),
  );
  return [charts, knobs.length, ...characters];
}

function tag(name: string, attributes: Record<string, string | undefined>): string {
  const element = document.createElement('template').content.ownerDocument.createElement(name);
  for (const [key, value] of Object.entries(attributes)) if (value !== undefined) element.setAttribute(key, value);
  return element.outerHTML;
}

/** The folder that an address names, or what is wrong with it. A path from the root suits docs on the same host. */
function siteAt(written: string): { site?: string; fault?: string } {
  const address = written.trim();
  const isPath = /^\/(?!\/)/.test(address);
  if (!isPath && !/^https?:\/\//i.test(address)) {
    return { fault: 'Start the address with https://, or with / for a folder of the site that shows the figure.' };
  }
  const url = /\s/.test(address) ? null : URL.parse(address, isPath ? location.href : undefined);
  if (!url) return { fault: 'That is not an address. Write one like https://example.com/ratescope/.' };
  const folder = url.pathname.replace(/\/(embed\.js|(embed|index)\.html)$/, '').replace(/\/*$/, '/');
  return { site: isPath ? folder : url.origin + folder };
}

/** The Embed button, and its dialog with the code for each of the three ways to embed. */
@customElement('rs-embed-code')
export class EmbedCode extends LitElement {
  @property({ attribute: false }) work!: Work;
  @property({ attribute: false }) figure?: Figure;
  @state() private source?: { preset?: string; share?: string };
  /** Set if the scenario has something to withhold: a docs page's figure, or why there is none. */
  @state() private published?: { embed?: Embed; fault?: string };
  @state() private wantsWhole = false;
  @state() private site = isOnTheWeb ? new URL('.', location.href).href : '';
  @state() private siteFault?: string;
  @state() private view = '';
  @state() private theme = '';
  @state() private language = '';
  @state() private controls = allControls;
  @state() private notice?: { tier: string; text: string };
  @query('dialog') private dialog!: HTMLDialogElement;

  static override styles = [
    controlStyles,
    css`
      dialog { width: min(46em, 100vw - 24px); max-width: none; padding: 1em 1.2em; border: 1px solid var(--rs-border);
        border-radius: var(--rs-radius); background: var(--rs-background); color: var(--rs-text); }
      dialog::backdrop { background: #0007; }
      h2 { flex: 1; margin: 0; font-size: 1.25em; }
      h3 { margin: 1em 0 0; font-size: 1em; }
      p { margin: 0.2em 0 0.4em; }
      fieldset { margin: 0.6em 0; padding: 0; border: 0; }
      fieldset.row { gap: 0.2em 1em; }
      legend { padding: 0; }
      fieldset label { line-height: 24px; }
      .choices { display: grid; grid-template-columns: repeat(auto-fit, minmax(11em, 1fr)); gap: 0.4em 0.8em; margin: 0.6em 0; }
      .choices span { display: grid; grid-template-columns: minmax(0, 1fr); }
      code { white-space: nowrap; }
      textarea, #site { display: block; width: 100%; margin-bottom: 0.4em; }
      textarea { font: 0.88em / 1.4 var(--rs-mono); word-break: break-all; resize: vertical; field-sizing: content; max-height: 9em; }
    `,
  ];

  /** "Copied." is no longer true of a code that has changed. */
  override willUpdate(changed: PropertyValues): void {
    if (['site', 'view', 'theme', 'language', 'controls', 'wantsWhole'].some((choice) => changed.has(choice)))
      this.notice = undefined;
  }

  override render(): TemplateResult {
    const { figure, source } = this;
    const hasCode = this.site && (this.wantsWhole || !this.published?.fault);
    return html`<button ?disabled=${!figure} @click=${this.open}>Embed…</button>
      <dialog aria-labelledby="title">
        <div class="row"><h2 id="title">Embed this figure</h2><button @click=${() => this.dialog.close()}>Close</button></div>
        ${figure && source ? html`${this.#whatIsShared()} ${this.#options()} ${hasCode ? this.#tiers(figure) : nothing}` : nothing}
      </dialog>`;
  }

  async open(): Promise<void> {
    const { preset } = this.work;
    const source = preset ? { preset } : { share: await encodeShare(await sharedScenario(this.work)) };
    const published = await this.#publish();
    [this.source, this.published, this.wantsWhole, this.notice] = [source, published, false, undefined];
    await this.updateComplete;
    this.dialog.showModal();
  }

  async #publish(): Promise<EmbedCode['published']> {
    const { preset, scenario } = this.work;
    if (preset || !mayBePrivate.test(JSON.stringify(scenario))) return undefined;
    try {
      const { figure } = await core.call('docs.embed', { scenario, lang: this.language });
      return figure && { embed: figure };
    } catch (cause) {
      return { fault: messageOf(cause).message };
    }
  }

  /** The figure that the code holds in place of the scenario, if any. */
  get #embed(): Embed | undefined {
    return this.wantsWhole ? undefined : this.published?.embed;
  }

  /** A published figure has no table of plans, which needs the whole policy. */
  get #view(): string {
    return this.#embed ? '' : this.view;
  }

  #whatIsShared(): TemplateResult | typeof nothing {
    const { published, wantsWhole } = this;
    if (!published) return nothing;
    const toggle = (): void => {
      this.wantsWhole = !wantsWhole;
    };
    const ofWhole =
      'Anyone can read the whole scenario from this code, with its routes, addresses, plans and exemptions. Only listed keys are hidden.';
    const ofPublished =
      'This policy has parts that a docs page leaves out, so the code holds only that page’s figure: the published limits, with example traffic.';
    return html`<p role="status">${wantsWhole ? ofWhole : (published.fault ?? ofPublished)}</p>
      ${this.#embed?.to_check?.map(({ message }) => html`<p>${message}</p>`)}
      <p><label><input type="checkbox" .checked=${wantsWhole} @change=${toggle} />
        Embed the whole scenario, with its private parts, its traffic and its table of plans</label></p>`;
  }

  #options(): TemplateResult {
    const checkbox = ([name, label]: [string, string]): TemplateResult => {
      const toggle = (): void => {
        this.controls = allControls.filter((control) => this.controls.includes(control) !== (control === name));
      };
      return html`<label><input type="checkbox" .checked=${this.controls.includes(name)} @change=${toggle} /> ${label}</label>`;
    };
    const move = (event: Event): void => {
      const { site = this.site, fault } = siteAt((event.target as HTMLInputElement).value);
      [this.site, this.siteFault] = [site, fault];
    };
    const isLocal = /^https?:\/\/(localhost|127\.|\[::1\])/.test(this.site);
    return html`<div class="choices">${this.#embed ? nothing : this.#choice('Show', 'view', views)} ${this.#choice('Theme', 'theme', themes)} ${this.#choice('Language', 'language', { '': 'Follow the page', ...languageNames() })}</div>
      <fieldset class="row" ?hidden=${!!this.#view}><legend>Controls that readers get</legend>${Object.entries(controlLabels).map(checkbox)}</fieldset>
      <label>Where ratescope is hosted
        <input id="site" inputmode="url" spellcheck="false" placeholder="https://example.com/ratescope/" value=${this.site} aria-invalid=${!!this.siteFault}
          aria-describedby="site-fault publishing" @input=${move} /></label>
      <p id="site-fault" class="error" role="alert" ?hidden=${!this.siteFault}>${this.siteFault}</p>
      <p id="publishing" class="muted">
        ${isLocal && !this.siteFault ? 'Only this computer can reach that address.' : nothing}
        ${this.site ? nothing : 'Other pages cannot load the extension’s files, so the code needs a hosted copy.'}
        To publish, copy dist/site to any static host and give its address here.
        If that is not your docs’ own origin, the element needs it to send <code>Access-Control-Allow-Origin: *</code>.
      </p>`;
  }

  #choice(label: string, field: 'view' | 'theme' | 'language', names: Record<string, string>): TemplateResult {
    const choose = async (event: Event): Promise<void> => {
      this[field] = (event.target as HTMLSelectElement).value;
      // A published figure's pickers are written in one language.
      if (field === 'language' && this.published) this.published = await this.#publish();
    };
    const option = ([value, name]: [string, string]): TemplateResult =>
      html`<option value=${value} .selected=${value === this[field]}>${name}</option>`;
    return html`<span><label for=${field}>${label}</label>
      <select id=${field} @change=${choose}>${Object.entries(names).map(option)}</select></span>`;
  }

  #tiers(figure: Figure): TemplateResult {
    const [embed, view] = [this.#embed, this.#view];
    const { preset, share } = (embed ? { share: embed.share } : this.source) ?? {};
    const { site } = this;
    const [theme, lang] = [this.theme || undefined, this.language || undefined];
    const name = String((embed ? undefined : withTrueNotes(this.work).name) ?? 'Rate limit figure');
    const controls = this.controls.length === allControls.length ? undefined : this.controls.join(' ') || 'none';
    const outline = embed ? (embed.outline as Outline) : outlineOf(figure);
    const ofFigure = {
      preset,
      share,
      choices: embed?.choices,
      controls,
      theme,
      lang,
      outline: share && outline.join(' '),
    };
    const attributes = view ? { preset, share, view, theme, lang } : ofFigure;
    const parameters = new URLSearchParams(
      Object.entries(attributes).filter((pair): pair is [string, string] => !!pair[1]),
    );
    const element = `${tag('script', { type: 'module', src: `${site}embed.js` })}\n${tag('rate-scope', attributes)}`;
    const frame = tag('iframe', {
      src: `${site}embed.html#${parameters}`,
      title: name,
      width: '100%',
      height: `${roomFor(outline, this.controls, columnWidth)}`,
      loading: 'lazy',
      style: frameStyle,
      'data-rate-scope': '',
    });
    const follows = [!theme && 'theme', !lang && 'language'].filter(Boolean).join(' and ');
    const ofElement = follows && ` It follows their ${follows}.`;
    const ofFrame =
      follows &&
      ` It sees the page’s ${follows} only if the page loads embed.js or shares its origin. Otherwise choose above.`;
    return html`${this.#tier('Element', `For docs that can load a script.${ofElement}`, element)}
      ${this.#tier('Iframe', `For hosts that allow no scripts or WebAssembly.${ofFrame}`, frame)}
      ${view ? nothing : this.#image(figure, name)}`;
  }

  #image(figure: Figure, alt: string): TemplateResult {
    const { site, theme, language } = this;
    // The site has the presets' images, in English.
    const hosted = /^(en)?$/.test(language) && this.source?.preset;
    const address = (ending: string): string =>
      `${hosted ? `${site}poster/${hosted}` : 'figure'}${ending}${theme && `#${theme}`}`;
    const closed = (written: string): string => written.replace(/>$/, ' />');
    const narrow = closed(tag('source', { media: '(max-width: 600px)', srcset: address('-narrow.svg') }));
    const code = `<picture>\n  ${narrow}\n  ${closed(tag('img', { alt: alt.replace(/\s+/g, ' '), src: address('.svg') }))}\n</picture>`;
    const saves = Object.entries(imageWidths).map(
      ([ending, width]) =>
        html`<button @click=${() => this.#save(figure, `figure${ending}`, width)}>Save figure${ending}</button>`,
    );
    const purpose = [
      'For a README. Phones get the narrow image.',
      hosted ? '' : 'Save both files beside it.',
      language ? '' : 'It is in English, unless you choose a language.',
      theme ? '' : 'On a page that sets no color-scheme it follows the reader’s system, unless you choose a theme.',
    ];
    return this.#tier('Image', purpose.join(' '), code, hosted ? undefined : html`${saves}`);
  }

  async #save({ from_ms, to_ms }: Figure, name: string, width: number): Promise<void> {
    this.notice = { tier: 'Image', text: 'Drawing…' };
    try {
      const embed = this.#embed;
      const view = embed ? { width } : { from_ms, to_ms, width };
      const input = { scenario: embed?.scenario ?? this.work.scenario, view, lang: this.language };
      download(name, 'image/svg+xml', await core.run('poster.svg', input));
      this.notice = undefined;
    } catch (cause) {
      this.notice = { tier: 'Image', text: messageOf(cause).message };
    }
  }

  #tier(tier: string, purpose: string, code: string, extra?: TemplateResult): TemplateResult {
    const copy = async (): Promise<void> => {
      const box = this.renderRoot.querySelector(`#${tier} ~ textarea`) as HTMLTextAreaElement;
      this.notice = { tier, text: await copyFrom(box) };
    };
    return html`<section aria-labelledby=${tier}>
      <h3 id=${tier}>${tier}</h3>
      <p class="muted">${purpose}</p>
      <textarea readonly rows=${tier === 'Image' ? 4 : 3} aria-label="${tier} code" .value=${code}></textarea>
      <div class="row">
        <button ?disabled=${!!this.siteFault} @click=${copy}>Copy embed code</button>${extra}
        <span role="status">${this.notice?.tier === tier ? this.notice.text : ''}</span>
      </div>
    </section>`;
  }
}
