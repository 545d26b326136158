import { html, nothing, type TemplateResult } from 'lit';
import type { Selection } from '../core/generated/tune.ts';

export interface ReadingOptions {
  selection: Selection;
  /** The log's own fields, which are offered. */
  fields: string[];
  /** It opens by itself when the reading may be why there is no answer. */
  open: boolean;
  hasGroups?: boolean;
  read(selection: Selection): unknown;
}

function selectionOf(form: HTMLFormElement): Selection {
  const values = new FormData(form);
  const text = (name: string): string => String(values.get(name) ?? '').trim();
  const words = (name: string): string[] =>
    text(name)
      .replace(/\s*=\s*/g, '=')
      .match(/[^\s,]+/g) ?? [];
  // A method stays with the path that follows it.
  const routes = (name: string): string[] => text(name).match(/(?:\b[A-Z]+ +(?==?\/))?[^\s,]+/g) ?? [];
  return {
    by: text('by'),
    hop: Number(text('hop')),
    routes: routes('routes'),
    except_routes: routes('except_routes'),
    no_assets: values.has('no_assets'),
    log_format: text('log_format'),
    fields: words('fields'),
    group: text('group'),
  };
}

/** Says who a caller is and which requests count. */
export function readingForm({ selection, fields, open, hasGroups, read }: ReadingOptions): TemplateResult {
  const submit = (event: SubmitEvent): void => {
    event.preventDefault();
    read(selectionOf(event.target as HTMLFormElement));
  };
  const offers = (id: string, names: string[]): TemplateResult =>
    html`<datalist id=${id}>${[...new Set([...names, ...fields])].map((name) => html`<option value=${name}></option>`)}</datalist>`;
  const groups = html`<label>A limit for each <input name="group" list="groups" placeholder="one for all" .value=${selection.group ?? ''} />
    <small>plan, route, or a field</small></label>${offers('groups', ['plan', 'route'])}`;
  return html`<details class="reading" ?open=${open}>
    <summary>Callers, routes and format</summary>
    <form class="panel-form" @submit=${submit} autocomplete="off" spellcheck="false">
      <label>A caller is <input name="by" list="fields" placeholder=${hasGroups ? 'ip' : 'the policy’s key'} .value=${selection.by ?? ''} />
        <small>ip, network, or a field or query parameter, such as an API key</small></label>
      ${offers('fields', ['ip', 'network'])}${hasGroups ? groups : nothing}
      <label>Proxies in front <input name="hop" type="number" min="0" max="20" placeholder="0" .value=${String(selection.hop || '')} />
        <small>Takes the address from X-Forwarded-For, this far from the right</small></label>
      <label>Only these routes <input name="routes" placeholder="/api /login" .value=${selection.routes?.join(' ') ?? ''} /></label>
      <label>Except these routes
        <input name="except_routes" placeholder="/health" .value=${selection.except_routes?.join(' ') ?? ''} /></label>
      <label>Fields that a policy needs
        <input name="fields" placeholder="plan=tier X-API-Key=token" .value=${selection.fields?.join(' ') ?? ''} />
        <small>What is needed, then the log’s name for it</small></label>
      <label class="wide">nginx log_format, if the layout is not recognised
        <textarea name="log_format" rows="2" .value=${selection.log_format ?? ''}></textarea></label>
      <div class="row wide">
        <label class="check"><input name="no_assets" type="checkbox" .checked=${!!selection.no_assets} />
          Leave out scripts, styles, images, fonts and media</label>
        <button>Read again</button>
      </div>
    </form>
  </details>`;
}
