import type { Core } from '../web/core/calls.ts';
import type { Plan } from '../web/core/generated/plan.ts';
import { type Contents, textOf } from './contents.ts';

export type { Plan };

export interface PlanOptions {
  /** The number of jobs, or the contents of a CSV or JSONL file with a line for each. */
  jobs: number | Contents;
  /** Written like `500/min` or `200000tokens/min`. */
  limits: string[];
  /** Written like `tokens=1500`, or `tokens=prompt+reply` with the file's columns. */
  costs?: string[];
  /** How long a response takes: `1s`, unless given. */
  latency?: string;
  /** What each token of output adds to the latency. */
  latencyPerToken?: string;
  /** What each request reserves for its output, which is the last term of its cost. */
  maxTokens?: number;
  /** The API returns the unused part of `maxTokens` with the response. */
  returned?: boolean;
  /** How many separate processes share the key. */
  workers?: number;
  /** The API's limit on requests at once. */
  maxInFlight?: number;
  /** What is gone of the quotas, written like `4000` or `2000000tokens`. */
  spent?: string[];
  /** When the daily quotas start again, written like `00:00 UTC` or `5h`. */
  resets?: string;
}

export interface PlanApi {
  /** Works out how fast a batch can be sent, checks that by simulation, and writes a client that does it. */
  plan(options: PlanOptions): Promise<Plan>;
}

export function planApiOver(core: Core): PlanApi {
  return {
    async plan({
      jobs,
      limits,
      costs,
      latency,
      latencyPerToken,
      maxTokens,
      returned,
      workers,
      maxInFlight,
      spent,
      resets,
    }) {
      const batch = typeof jobs === 'number' ? { jobs: String(jobs) } : { csv: await textOf(jobs) };
      return core.call('plan.make', {
        ...batch,
        limits,
        costs,
        latency,
        returned,
        spent,
        resets,
        now_ms: Date.now(),
        latency_per_token: latencyPerToken,
        max_tokens: maxTokens?.toString(),
        workers: workers?.toString(),
        max_in_flight: maxInFlight?.toString(),
      });
    },
  };
}
