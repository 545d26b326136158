import type { Trial } from '../../../web/core/generated/tune.ts';

/** A token bucket if it has a burst, and else a fixed window. */
export interface Rate {
  limit: number;
  period: string;
  burst?: number;
}

export function rateOf({ limits: [first] }: Pick<Trial, 'limits'>): Rate {
  return { limit: first?.limit ?? 1, period: first?.period ?? '1m', burst: first?.burst };
}

/** As the core reads it. */
export function rateText({ limit, period, burst }: Rate): string {
  return `${limit}/${period}${burst === undefined ? '' : ` burst ${burst}`}`;
}
