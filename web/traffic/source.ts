import type { TrafficLog } from './log.ts';
import type { Policy } from './policy.ts';

/** The questions that the views ask of a log, wherever it is kept. */
export const QUESTIONS = ['list', 'rows', 'detail', 'outline', 'report', 'bugReport', 'replay', 'close'] as const;

export type Source = Pick<TrafficLog, (typeof QUESTIONS)[number]>;

/** Requests being recorded as they happen. */
export interface Capture {
  /** Another one after each clear. */
  readonly source: Promise<Source>;
  /** Why requests are not reaching the log. */
  readonly failure?: string;
  /** Whether responses that the page never read now come only through `catchUp`. */
  readonly lagging: boolean;
  /** Whether the log outlives a navigation. */
  preserve: boolean;
  /** The policy that is remembered for the inspected site. */
  policy?: Policy;
  /** Downloads a policy, which the panel may not do itself. */
  download(url: string): Promise<string>;
  onChange?: () => void;
  catchUp(): Promise<void>;
  clear(): void;
}
