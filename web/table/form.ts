import { css, html, LitElement, nothing, type TemplateResult } from 'lit';
import { customElement, property, query, state } from 'lit/decorators.js';
import type { Server } from '../core/generated/scenario.ts';
import { controlStyles } from '../styles.ts';
import type { Form } from './forms.ts';

/** Draws one of the editor's forms. Its children are further buttons. */
@customElement('rs-table-form')
export class TableForm extends LitElement {
  @property({ attribute: false }) form!: Form;
  /** Takes the changed server, and answers with what is wrong with it, if anything. */
  @property({ attribute: false }) submit!: (server: Server) => Promise<string | undefined>;
  @state() private fault?: string;
  @query('form') private element?: HTMLFormElement;

  static override styles = [
    controlStyles,
    css`
      .fields { display: grid; grid-template-columns: repeat(auto-fill, minmax(9.5em, 1fr)); gap: 0.45em 0.6em; }
      label { display: grid; grid-template-columns: minmax(0, 1fr); font-size: 0.93em; }
      label span { color: var(--rs-muted); }
      input, select { height: 28px; }
      .row { margin: 0.6em 0; }
    `,
  ];

  override focus(): void {
    this.element?.querySelector<HTMLElement>('input, select')?.focus();
  }

  readonly #typed = (name: string): string => String(new FormData(this.element ?? undefined).get(name) ?? '').trim();

  override render(): TemplateResult {
    const submit = async (event: Event): Promise<void> => {
      event.preventDefault();
      this.fault = await this.submit(this.form.apply(this.#typed));
    };
    return html`<form aria-label=${this.form.title} @submit=${submit} @change=${() => this.requestUpdate()}>
      <div class="fields">${this.form.fields(this.#typed)}</div>
      ${this.fault ? html`<p class="error" role="alert">${this.fault}</p>` : nothing}
      <div class="row"><button class="primary">${this.form.submit}</button><slot></slot></div>
    </form>`;
  }
}
