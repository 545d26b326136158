import type { Message } from '../core/messages.ts';

export type Cause =
  'none' | 'rate' | 'quota' | 'concurrency' | 'ip_slots' | 'network' | 'billing' | 'overload' | 'auth' | 'other';

export type Action = 'none' | 'wait' | 'backoff' | 'fix';

export type Certainty = 'stated' | 'inferred' | 'guess';

/** One budget that a response states. What it does not state is absent. */
export interface Limit {
  name: string;
  kind: 'time' | 'concurrency' | 'ip_slots' | 'network';
  unit?: string;
  limit?: number;
  remaining?: number;
  used?: number;
  cost?: number;
  window_s?: number;
  reset_in_s?: number;
  reset_at?: string;
  refused?: boolean;
}

export interface Evidence {
  about: 'cause' | 'time';
  certainty?: Certainty;
  text: Message;
}

/** The answer of the core's `explain` and `explain.response` calls. It holds no credentials. */
export interface Diagnosis {
  status?: number;
  cause: Cause;
  action: Action;
  after_s?: number;
  certainty: Certainty;
  limits: Limit[];
  next_in_s?: number;
  full_in_s?: number;
  retry_at?: string;
  summary: Message;
  advice: Message;
  remedy: Message;
  evidence: Evidence[];
  timeline: Message[];
  clock: { source: 'date' | 'received' | 'assumed'; at: string; note?: Message };
  /** Each of `limits` in words. */
  budgets: Message[];
  annotations: { header: string; index: number; meaning: string; text: Message }[];
  findings: { code: string; message: string; text: Message }[];
  provider?: string;
  url?: string;
  headers: [name: string, value: string][];
  body?: string;
}
