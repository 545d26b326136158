// The loader: all that a page fetches until a figure is near. It must stay under 5 kB gzipped.
import { labels, presets, type Translation, themeCss } from 'embed-built-in';
import elementCss from './element.css';
import { followHostOf, languageOf, pageMessages, schemeOf, watchHost } from './host.ts';
import { translationOf } from './language.ts';
import { drawPoster } from './poster.ts';
import { frameEdges, type Outline, roomFor, usualOutline } from './room.ts';
import { type Settings, settingsOf } from './settings.ts';

export type { RateScopeAttributes } from './settings.ts';

const inBrowser = typeof customElements !== 'undefined';
let sheet: CSSStyleSheet | undefined;

function sheetOf(css: string): CSSStyleSheet {
  const made = new CSSStyleSheet();
  made.replaceSync(css);
  return made;
}

/** Each token passes through a private name, so that a page can set it on the element or anywhere above. */
function makeSheet(): CSSStyleSheet {
  const token = /--rs-([\w-]+):([^;}]+)/g;
  const outer = themeCss.replace(token, '--given-$1:var(--rs-$1,$2)');
  const inner = themeCss.replace(token, '--rs-$1:var(--given-$1)').replace(':host', '.frame');
  return sheetOf(outer + inner + elementCss);
}

function label(code: keyof typeof labels, params: Record<string, string> = {}, translated?: string): string {
  let template = translated ?? labels[code];
  try {
    template = `${JSON.parse(pageMessages())[code] ?? template}`;
  } catch {
    // The live figure reports messages that cannot be read.
  }
  return template.replace(/\{(\w+)\}/g, (whole, name: string) => params[name] ?? whole);
}

function create<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className = ''): HTMLElementTagNameMap[Tag] {
  return Object.assign(document.createElement(tag), { className });
}

/** A live figure of a rate limit, or an annotated response. Its `state` attribute is waiting, live or failed. */
export class RateScope extends (inBrowser ? HTMLElement : (Object as unknown as typeof HTMLElement)) {
  readonly #root = this.attachShadow({ mode: 'open' });
  readonly #frame = create('div', 'frame');
  readonly #nearness = new IntersectionObserver((entries) => this.#onNear(entries), { rootMargin: '600px' });
  // Waiting a frame keeps the page's own resize observers from reporting a loop.
  readonly #resizes = new ResizeObserver(() => requestAnimationFrame(() => this.#reserve()));
  #settings!: Settings;
  #watching?: AbortController;
  #outline?: Outline;
  /** What the contents were built from, to tell a change that matters from one that does not. */
  #builtFrom = '';
  #goLive?: () => Promise<void>;

  constructor() {
    super();
    sheet ??= makeSheet();
    this.#root.adoptedStyleSheets = [sheet];
    // A live figure takes its own height once the reader acts on it.
    for (const type of ['click', 'keyup']) {
      this.#frame.addEventListener(type, () => this.getAttribute('state') === 'live' && this.#fit());
    }
  }

  connectedCallback(): void {
    this.#watching = new AbortController();
    watchHost(this, () => this.#refresh(), this.#watching.signal).observe(this, {
      attributes: true,
      childList: true,
      characterData: true,
      subtree: true,
    });
    this.#resizes.observe(this);
    this.#nearness.observe(this.#frame);
    this.#refresh();
  }

  disconnectedCallback(): void {
    this.#watching?.abort();
    this.#resizes.disconnect();
    this.#nearness.disconnect();
  }

  #refresh(): void {
    if (!this.isConnected) return;
    this.#frame.style.colorScheme = schemeOf(this);
    this.#settings = settingsOf(this);
    const builtFrom = JSON.stringify([{ ...this.#settings, theme: '' }, languageOf(this)]);
    if (builtFrom === this.#builtFrom) return;
    this.#builtFrom = builtFrom;
    this.#build();
    // Observing afresh reports where the element is now.
    this.#nearness.disconnect();
    this.#nearness.observe(this.#frame);
  }

  #build(): void {
    const settings = this.#settings;
    const isResponse = settings.response !== undefined;
    const [note, stage] = [create('p'), create('div', 'waiting')];
    const written = create('slot');
    const still = isResponse && !settings.holdsPage ? written : create('div', 'poster');
    const language = languageOf(this);
    const translation = translationOf(language);
    note.textContent = '…';
    void translation.then((own) => {
      if (!note.role) note.textContent = label('embed.loading', {}, own?.sentences['embed.loading']);
    });
    note.hidden = isResponse;
    this.#frame.replaceChildren(note, still, stage);
    this.#root.replaceChildren(this.#frame, settings.holdsPage ? written : '');
    this.setAttribute('state', 'waiting');
    this.#fit();
    if (!isResponse && settings.view !== 'table') this.#showPoster(still, translation);
    this.#reserve();

    const isCurrent = (): boolean => stage.parentNode !== null;
    this.#goLive = async (): Promise<void> => {
      const failure = await import('./live.ts')
        .then(async ({ show }) => show(this, stage, settings, language, pageMessages(), (await translation)?.sentences))
        .catch((cause) => label('embed.no_script', { origin: new URL(import.meta.url).origin, detail: `${cause}` }));
      if (!isCurrent()) return;
      this.setAttribute('state', failure ? 'failed' : 'live');
      if (failure) {
        Object.assign(note, { role: 'alert', textContent: failure, hidden: false });
        stage.replaceChildren();
        // An image written inside the tag is there for this case.
        if (!written.parentNode) stage.before(written);
        this.#fit();
      } else {
        note.remove();
        still.remove();
        stage.className = '';
        const { height, bottom } = this.#frame.getBoundingClientRect();
        const spare = height - frameEdges - stage.offsetHeight;
        // Below the viewport nothing that is seen moves. Within it, a small gap is better than a jump.
        if (bottom > innerHeight || spare > Math.max(48, height / 20)) this.#fit();
      }
    };
  }

  /** Also works out the figure's outline, from the best that is known of it. */
  #showPoster(holder: Element, translation: Promise<Translation | undefined>): void {
    const { preset = '', poster, outline, compare } = this.#settings;
    const name = preset.toLowerCase();
    const [builtIn, load] = (Object.hasOwn(presets, name) && presets[name]) || [];
    const known = /^\d{1,5}( \d{1,4}){2,9}$/.test(outline ?? '')
      ? (outline?.split(' ').map(Number) as Outline)
      : builtIn;
    this.#outline = known ?? usualOutline(1 + Math.min(compare?.match(/[^,]+/g)?.length ?? 0, 7));
    this.#frame.classList.toggle('held', Boolean(poster || load));
    if (poster) {
      const image = Object.assign(create('img'), { alt: '', src: poster });
      image.onerror = (): void => image.remove();
      image.onload = (): void => {
        if (known || !image.isConnected || !this.#outline) return;
        // Each server takes about 300 pixels of a poster, 70 of them for its words.
        const servers = Math.min(Math.max(Math.round(image.naturalHeight / 320), 1), 8);
        this.#outline = usualOutline(servers, image.naturalHeight - 40 - 68 * servers);
        this.#reserve();
      };
      holder.append(image);
    } else if (load) {
      translation
        .then((own) => (own?.posters[name] ?? load)())
        .then(
          ({ default: widths, sceneCss }) => {
            this.#root.adoptedStyleSheets[1] ??= sheetOf(sceneCss);
            const fitting = widths.findLast(({ width }) => width < this.clientWidth * 1.25) ?? widths[0];
            if (fitting) holder.append(drawPoster(fitting));
          },
          // The live figure's script is about to fail in the same way, and says why.
          () => {},
        );
    }
  }

  #reserve(): void {
    const room = this.#outline ? roomFor(this.#outline, this.#settings.controls, this.clientWidth) : 0;
    this.#frame.style.setProperty('--room', `${room}px`);
  }

  #fit(): void {
    this.#outline = undefined;
    this.#frame.classList.remove('held');
    this.#reserve();
  }

  #onNear(entries: IntersectionObserverEntry[]): void {
    if (!entries.at(-1)?.isIntersecting) return;
    void this.#goLive?.();
    this.#goLive = undefined;
  }
}

const followed = new WeakSet<Element>();

/** The iframe page reports its height, for browsers without frame-sizing, and is told the host's theme and language. */
function answerFrame({ data, source }: MessageEvent): void {
  if (typeof data?.rateScopeHeight !== 'number') return;
  for (const frame of document.querySelectorAll<HTMLIFrameElement>('iframe[data-rate-scope]')) {
    if (frame.contentWindow !== source) continue;
    frame.height = `${data.rateScopeHeight}`;
    // Setting the height is a change too, so a frame that has reloaded is told again.
    if (!followed.has(frame))
      followHostOf(frame, (look) => frame.contentWindow?.postMessage({ rateScopeHost: look }, '*'));
    followed.add(frame);
  }
}

if (inBrowser && !customElements.get('rate-scope')) {
  customElements.define('rate-scope', RateScope);
  addEventListener('message', answerFrame);
  for (const frame of document.querySelectorAll<HTMLIFrameElement>('iframe[data-rate-scope]')) {
    frame.contentWindow?.postMessage('rateScopeHeight', '*');
  }
}

declare global {
  interface HTMLElementTagNameMap {
    'rate-scope': RateScope;
  }
}
