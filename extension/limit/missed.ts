// This runs in the inspected page. It travels as text, so it may use nothing from outside its own body.
import type { Missed } from './protocol.ts';

/** Counts the requests that left between `since` and now. The result grows as those still in flight end. */
export function countMissed(since: number, pattern: RegExp): Missed {
  const USUAL_BUFFER_SIZE = 250;
  const until = performance.now();
  const missed = { count: 0, orMore: performance.getEntriesByType('resource').length >= USUAL_BUFFER_SIZE };
  const isMissed = ({ initiatorType, startTime, name }: PerformanceResourceTiming): boolean =>
    /^(fetch|xmlhttprequest)$/.test(initiatorType) && startTime >= since && startTime < until && pattern.test(name);
  new PerformanceObserver((list) => {
    missed.count += (list.getEntries() as PerformanceResourceTiming[]).filter(isMissed).length;
  }).observe({ type: 'resource', buffered: true });
  return missed;
}
