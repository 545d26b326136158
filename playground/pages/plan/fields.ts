import type { Request } from '../../../web/core/generated/plan.ts';

export type FieldName = Exclude<keyof Request, 'csv' | 'now_ms'>;

/** The form as it was typed. `limits`, `costs` and `spent` have one to a line, and `returned` is empty unless ticked. */
export type Typed = Record<FieldName, string>;

export interface Field {
  label: string;
  hint?: string;
  placeholder?: string;
  lines?: number;
}

export const fields: Record<Exclude<FieldName, 'returned'>, Field> = {
  jobs: { label: 'Jobs' },
  limits: { label: 'Limits', hint: 'One to a line, such as 500/min, 200000 tokens/min or 10000/day.', lines: 3 },
  costs: { label: 'Cost of a job', hint: 'For each unit that a limit counts, such as tokens=1200+300.', lines: 2 },
  latency: { label: 'A response takes', placeholder: '1s' },
  latency_per_token: { label: 'Each token of output adds', placeholder: '0ms' },
  max_tokens: { label: 'max_tokens', hint: 'If the API reserves it. The last term of the cost is then the output.' },
  workers: { label: 'Workers that share the key', placeholder: '1' },
  max_in_flight: { label: 'The API’s limit on requests at once', placeholder: 'None' },
  spent: { label: 'Already spent of a quota', hint: 'One unit to a line, such as 4000 or 2000000 tokens.', lines: 2 },
  resets: { label: 'The daily quota resets', hint: 'Such as 00:00 UTC, 8am Europe/Paris or in 5h.' },
};

export const example: Typed = {
  jobs: '5000',
  limits: '500/min\n200000 tokens/min',
  costs: 'tokens=1200+300',
  latency: '2s',
  latency_per_token: '',
  max_tokens: '',
  returned: '',
  workers: '',
  max_in_flight: '',
  spent: '',
  resets: '',
};

const names = Object.keys(example) as FieldName[];

/** The address holds the form, so that a reload keeps it and a link passes it on. A file's rows are never in it. */
export function typedInAddress(): Typed {
  const query = new URLSearchParams(location.hash.slice(1));
  return Object.fromEntries(names.map((name) => [name, query.get(name) ?? example[name]])) as Typed;
}

export function keepInAddress(typed: Typed): void {
  const changed = names.filter((name) => typed[name] !== example[name]).map((name) => [name, typed[name]]);
  history.replaceState(history.state, '', `#${new URLSearchParams(changed)}`);
}

export function requestOf(typed: Typed, csv?: string): Request {
  const lines = (text: string): string[] => text.split('\n').filter((line) => line.trim());
  const jobs = csv === undefined ? typed.jobs : undefined;
  const lists = { limits: lines(typed.limits), costs: lines(typed.costs), spent: lines(typed.spent) };
  return { ...typed, ...lists, jobs, csv, returned: !!typed.returned, now_ms: Date.now() };
}
