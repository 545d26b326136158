/**
 * The inputs and results of the core's `traffic.*` calls. `TrafficLog` in log.ts wraps them.
 *
 * The requests stay in the core, already free of credentials. A view holds only their ids, and
 * fetches the rows that are on screen. Times named `*_at_ms` or `at_ms` are Unix milliseconds on
 * the client's clock. URLs, names and header values are untrusted text.
 */

import type { Message } from '../core/messages.ts';

export type { Message };

/** `traffic.open {live}`: a new, empty log, and what the core wants to be sent. */
export interface Opened {
  log: number;
  max_file_bytes: number;
  /** Past this many requests the oldest are dropped. */
  max_rows: number;
  /** A body is cut to this length. */
  max_body_length: number;
  /** The body of a success matters only if it is this short, or fits that length and holds one of these plain words. */
  short_body_length: number;
  body_markers: string[];
}

/** Running totals, returned by every add. */
export interface Counts {
  /** Everything offered, including what was skipped or dropped. */
  entries: number;
  /** Entries too broken to read. */
  skipped: number;
  /** `data:`, `blob:` and other URLs that no server answers. They are not kept. */
  local: number;
  /** Old requests that made room for new ones. */
  dropped: number;
  /** Requests in the log now. */
  kept: number;
  /** Of those: refused by a limit, served from a cache, and answered with limit headers. */
  refused: number;
  cached: number;
  with_limits: number;
}

/** `traffic.add`, whose input is the flat encoding of har.ts. */
export interface Added extends Counts {
  /** Header names, as spelled in this batch, that need not be sent again. */
  ignore: string[];
}

/** `traffic.list`: the ids of the requests that match every given field, oldest first. */
export interface Filter {
  /** Also list the requests that have nothing to do with limits, such as a page's assets. */
  all?: boolean;
  /** Words that must all occur in the method, URL, status or cause. `-word` must not. Any case. */
  text?: string;
  refused_only?: boolean;
  /** A `Budget.id`. */
  budget?: number;
  /** A `Finding.code`. */
  finding?: string;
}

/**
 * - `refused`: a limit refused it, whatever the status.
 * - `blocked`: never sent, because its CORS preflight was refused (see `Row.pair`).
 * - `error`: any other 4xx or 5xx.
 * - `failed`: no response.
 * - `cached`: served by the browser's cache. It spent nothing, and its stale headers are ignored.
 */
export type Outcome = 'ok' | 'refused' | 'blocked' | 'error' | 'failed' | 'cached';

/** `traffic.rows {ids}`: one line of the list. Ids that have been dropped are left out. */
export interface Row {
  /** From 1, in the order added: for a file, the entry's position in it. */
  id: number;
  at_ms: number;
  duration_ms: number;
  method: string;
  /** With secrets masked. */
  url: string;
  /** 0 without a response. */
  status: number;
  outcome: Outcome;
  /** As in a diagnosis. A blocked request has those of its preflight. */
  cause: string;
  action: string;
  after_s?: number;
  /** Of the stated limit that is nearest to running out. */
  limit?: number;
  remaining?: number;
  preflight?: boolean;
  /** The id of a blocked request's preflight, or of the request that a preflight blocked. */
  pair?: number;
  /** The `Budget.id` that it draws on. This and the next two are as of the last report. */
  budget?: number;
  /** 2 for the first retry of a job, and so on. Absent on a first try. */
  attempt?: number;
  /** The codes of the findings that concern it. */
  findings?: string[];
}

/** An endpoint (`GET /users/:id`) or a script (`poll (https://app.test/a.js:12)`), and its share. */
export interface Spender {
  name: string;
  requests: number;
  refused: number;
}

/** What happened on a budget just before one refusal. */
export interface LeadUp {
  /** The findings in words, most telling first. */
  messages: Message[];
  /** How far back the counts go, and the requests sent in that time, this one included. */
  window_s: number;
  requests: number;
  /** Other requests still unanswered when this one was sent. */
  in_flight: number;
  endpoints: Spender[];
  initiators: Spender[];
  /** The nearest 60 requests of that time, oldest first, ending with this one. */
  recent: { id: number; at_ms: number; refused: boolean }[];
}

/** `traffic.detail {id}`: all that is known of one request. */
export interface Detail<Diagnosis = unknown> {
  row: Row;
  /** What `explain` returns. For a blocked request it is the preflight's. Absent without a response, and on cache hits. */
  diagnosis?: Diagnosis;
  /** The kept headers and body of the response that was diagnosed, with secrets masked. */
  status: number;
  headers: [string, string][];
  body?: string;
  initiator?: string;
  /** Which credential it carried, such as "key 2". */
  key?: string;
  /** Remarks on the request itself: a cache hit, a refused preflight, a network error, an audit finding. */
  notes: Message[];
  /** The ids of every try of its job, when there was more than one (the nearest 100). */
  attempts?: number[];
  /** On refused and blocked requests. */
  lead_up?: LeadUp;
}

export interface Candidate {
  algorithm: 'token_bucket' | 'fixed_window' | 'sliding_window' | 'sliding_log' | 'undecidable';
  limit?: number;
  rate_per_s?: number;
  period_s?: number;
  anchor?: string;
  offset_s?: number;
  rounding?: string;
  /** How many responses a replay through this limiter reproduces. */
  fit?: { matched: number; total: number };
}

export interface Model extends Candidate {
  /** A client that is not in the capture spends from the same budget. */
  shared: boolean;
  /** The best candidate of an undecidable model. It is no finding. */
  closest?: Candidate;
  runner_up?: Candidate;
  /** The first is the headline. The rest say how sure it is, and what traffic would settle it. */
  messages: Message[];
}

/** Columns of equal length, at most 240 points, oldest first. A point may stand for many requests. */
export interface Series {
  at_ms: number[];
  /** The least that was left, or null where no response said. */
  remaining: (number | null)[];
  requests: number[];
  refused: number[];
}

/** One allowance, and the requests that draw on it. A request may draw on several. */
export interface Budget {
  /** Stays the same while the log grows. */
  id: number;
  /** A ready title that tells it from the others, such as "api.github.com · core · key 2". */
  label: string;
  host: string;
  /** The server's name for it, such as "core". */
  name?: string;
  /** What it counts, when that is not requests, such as "tokens". */
  unit?: string;
  /** Which credential, such as "key 2". */
  key?: string;
  /** Those that reached the server, refused ones included. */
  requests: number;
  refused: number;
  /** Cache hits on its endpoints, which spent nothing. */
  cached: number;
  first_at_ms: number;
  last_at_ms: number;
  /** As last stated. */
  limit?: number;
  remaining?: number;
  reset_at_ms?: number;
  window_s?: number;
  /** The recent pace of requests. */
  pace_per_s?: number;
  /** The pace that can be kept up. */
  safe_per_s?: number;
  /** From `last_at_ms`, at the recent pace. 0 if it is spent; absent if it will last, or nothing says. */
  runs_out_in_s?: number;
  /** The most requests admitted in any span of each length: the highest rates that succeeded. */
  best: { window_s: number; requests: number }[];
  /** `spent`, `at_risk` (it will run out, or the pace is above the safe one), `ok` or `unknown` (nothing states what is left). */
  state: 'spent' | 'at_risk' | 'ok' | 'unknown';
  /** The figures above in words, with how each is known. The first is the headline. */
  messages: Message[];
  series: Series;
  /** The top 8 of each, biggest first. */
  endpoints: Spender[];
  initiators: Spender[];
  /** The latest 20 refusals' ids. */
  refusals: number[];
  model: Model;
  /** Whether `traffic.replay` can make a scenario of it. */
  replayable: boolean;
}

export interface Finding {
  /** Stable, such as `retry-too-early`. */
  code: string;
  severity: 'error' | 'warning';
  /** How many requests it concerns. */
  count: number;
  title: string;
  message: string;
  fix: string;
  /** The first 50 requests' ids. `Filter.finding` lists them all. */
  requests: number[];
  /** The `Budget.id`s concerned. */
  budgets: number[];
}

/** `traffic.report`: what `ratescope inspect --json` prints. It is cached until the log changes. */
export interface Report extends Counts {
  /** The first is a one-sentence summary. The rest are notices: skipped entries, dropped rows. */
  messages: Message[];
  /** Those with refusals first, then the busiest. At most 200. */
  budgets: Budget[];
  /** Errors first. */
  findings: Finding[];
}

/** `traffic.replay {budget}`: "Replay in playground". */
export interface Replay<Scenario = unknown> {
  /** The budget's limiter, and its jobs at their recorded times, with the advised strategy. */
  scenario: Scenario;
  /** The same, with the strategy nearest to what the client did. */
  observed: Scenario;
  /** What was assumed, and what was advised. */
  messages: Message[];
}
