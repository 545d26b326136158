// The forms of the table's editor. Each turns what was typed into a changed server, which the core then checks.
import { html, nothing, type TemplateResult } from 'lit';
import type { Condition, Plan } from '../core/generated/match.ts';
import type { Limit, Server } from '../core/generated/scenario.ts';
import type { AlgorithmChoice } from '../core/generated/wasmapi.ts';

export type Typed = (name: string) => string;

export interface Form {
  title: string;
  submit: string;
  /** typed gives what a field holds now, or "" before the form is shown. */
  fields(typed: Typed): TemplateResult;
  apply(typed: Typed): Server;
}

type Options = Record<string, string>;

function field(name: string, label: string, value?: string | number, example = ''): TemplateResult {
  return html`<label><span>${label}</span>
    <input name=${name} value=${value ?? ''} placeholder=${example} autocomplete="off" spellcheck="false" /></label>`;
}

function picker(name: string, label: string, options: Options, value = ''): TemplateResult {
  return html`<label><span>${label}</span><select name=${name}>
    ${Object.entries(options).map(([word, text]) => html`<option value=${word} ?selected=${word === value}>${text}</option>`)}
  </select></label>`;
}

/** A comma before a slash or a space parts the entries, so that "GET,POST /a" stays whole. */
function listOf(text: string, separator: RegExp = /,\s+|,(?=[/=])|;/): string[] | undefined {
  const entries = text.split(separator).flatMap((entry) => entry.trim() || []);
  return entries.length ? entries : undefined;
}

const anySeparator = /[\s,;]+/;
const scopes: Options = {
  key: 'key',
  account: 'account',
  ip: 'address',
  network: 'network',
  global: 'everyone together',
};

/** Adds a limit, or changes the one at a place. */
export function limitForm(server: Server, algorithms: AlgorithmChoice[], start: Partial<Limit>, place?: number): Form {
  const factsOf = (typed: Typed): AlgorithmChoice | undefined =>
    algorithms.find(({ name }) => name === (typed('algorithm') || start.algorithm)) ?? algorithms[0];
  const ownPlans = start.plans?.join(', ') ?? '';
  const plans = [ownPlans, ...(server.plans ?? []).map(({ name }) => name)].filter(Boolean);
  return {
    title: place === undefined ? 'A new limit' : 'This limit',
    submit: place === undefined ? 'Add the limit' : 'Apply',
    fields: (typed) => html`
      ${field('routes', 'Routes', start.routes?.join(', '), start.when ? 'as its condition says' : 'all, or POST /login')}
      ${plans.length ? picker('plans', 'Plan', { '': 'any', ...Object.fromEntries(plans.map((name) => [name, name])) }, ownPlans) : nothing}
      ${field('limit', 'Limit', start.limit, '100')}
      ${factsOf(typed)?.has_period ? field('period', 'Per', start.period, '1m') : nothing}
      ${picker('algorithm', 'Algorithm', Object.fromEntries(algorithms.map(({ name, title }) => [name, title.message])), start.algorithm)}
      ${factsOf(typed)?.has_burst ? field('burst', 'Burst', start.burst, 'the limit') : nothing}
      ${start.by ? nothing : picker('scope', 'For each', scopes, start.scope)}
      ${field('except', 'Except routes', start.except_routes?.join(', '), 'none, or /health')}`,
    apply(typed: Typed): Server {
      // Numbers stay as typed: the core reads "5,000", and names what it cannot.
      const limit = {
        ...start,
        routes: listOf(typed('routes')),
        except_routes: listOf(typed('except')),
        plans: typed('plans') === ownPlans ? start.plans : listOf(typed('plans')),
        algorithm: typed('algorithm'),
        limit: typed('limit') || undefined,
        period: typed('period') || undefined,
        burst: typed('burst') || undefined,
        scope: (typed('scope') !== 'key' && typed('scope')) || undefined,
      } as unknown as Limit;
      return { ...server, limits: server.limits.toSpliced(place ?? server.limits.length, 1, limit) };
    },
  };
}

const planRules: Options = {
  prefix: 'a key that starts with…',
  listed: 'one of these keys…',
  header: 'a header…',
  present: 'any other key',
  rest: 'everyone else',
};

function planCondition(typed: Typed): Condition | undefined {
  const texts = listOf(typed('texts'), anySeparator);
  const conditions: Record<string, Condition> = {
    prefix: { key: { prefix: texts } },
    listed: { key: { is: texts } },
    header: { header: { name: typed('header'), is: texts } },
    present: { key: { present: true } },
  };
  return conditions[typed('rule')];
}

/** How many callers a plan takes. The first plan that matches counts, so a narrow one must stand before a wide one. */
function breadth({ when }: Plan): number {
  return when ? Number(when.key?.present === true) : 2;
}

export function planForm(server: Server): Form {
  return {
    title: 'A new plan',
    submit: 'Add the plan',
    fields(typed: Typed): TemplateResult {
      const rule = typed('rule') || 'prefix';
      const [label, example] =
        { prefix: ['Starts with', 'pro_'], listed: ['Keys', ''], header: ['Value', 'pro'] }[rule] ?? [];
      return html`${field('name', 'Name', '', 'pro')} ${picker('rule', 'For callers with', planRules)}
        ${rule === 'header' ? field('header', 'Header', '', 'X-Plan') : nothing}
        ${label ? field('texts', label, '', example) : nothing}`;
    },
    apply(typed: Typed): Server {
      const [plans, plan] = [server.plans ?? [], { name: typed('name'), when: planCondition(typed) }];
      const wider = plans.findIndex((other) => breadth(other) > breadth(plan));
      return { ...server, plans: plans.toSpliced(wider < 0 ? plans.length : wider, 0, plan) };
    },
  };
}

/** Also removes the limits that were for that plan alone. */
export function withoutPlan(server: Server, name: string): Server {
  const isOther = (plan: string): boolean => plan.toLowerCase() !== name.toLowerCase();
  const limits = server.limits.map((limit) => ({ ...limit, plans: limit.plans?.filter(isOther) }));
  return {
    ...server,
    plans: server.plans?.filter((plan) => isOther(plan.name)),
    limits: limits.filter(({ plans }) => plans?.length !== 0),
  };
}

const keyPlaces: Options = {
  '': 'a bearer token or X-API-Key',
  header: 'the header…',
  cookie: 'the cookie…',
  query: 'the query argument…',
};

export function callerForm(server: Server): Form {
  const { caller = {} } = server;
  const [place = '', name] = Object.entries(caller.key ?? {})[0] ?? [];
  return {
    title: 'Keys and proxies',
    submit: 'Apply',
    fields: (typed) => html`
      ${picker('place', 'A caller’s key is', place === 'value' ? { ...keyPlaces, value: 'the value…' } : keyPlaces, place)}
      ${typed('place') || (place && !typed('shown')) ? field('name', 'Its name', name, 'X-API-Key') : nothing}
      ${field('proxies', 'Trusted proxies', caller.proxies?.join(', '), 'none, or 10.0.0.0/8')}
      <input type="hidden" name="shown" value="yes" />`,
    apply(typed: Typed): Server {
      const key = typed('place') ? { [typed('place')]: typed('name') } : undefined;
      return { ...server, caller: { ...caller, key, proxies: listOf(typed('proxies'), anySeparator) } };
    },
  };
}
