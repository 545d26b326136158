// The results of the core's figure, poster and job calls. internal/figure and internal/sim describe each field.
import type { Message } from '../core/messages.ts';
import type { Path } from '../scenario.ts';

export interface Shape {
  class: string;
  path: string;
}

export interface Scene {
  width: number;
  height: number;
  shapes: Shape[];
  labels: { x: number; y: number; class: string; text: Message }[];
}

export interface Poster {
  width: number;
  height: number;
  description: string;
  parts: { x: number; y: number; scene: Scene }[];
}

export interface Span {
  from_ms: number;
  to_ms: number;
}

export interface Figure extends Span {
  width: number;
  left: number;
  right: number;
  duration_ms: number;
  panels: Panel[];
  /** Indexed by a mark's kind. */
  legend: { shape: Shape; text: Message }[];
  knobs: Knob[];
}

export interface Panel {
  title: Message;
  result: Result;
  scene: Scene;
  marks: Mark[];
  crowded: boolean;
  gauges: Gauge[];
  rows: { from_ms: number; counts: number[]; least: number[] }[];
  hand?: Message;
}

export interface Mark {
  at_ms: number;
  kind: number;
  member: number;
  job: number;
  try: number;
  x: number;
  y: number;
}

export interface Selection extends Mark {
  server: number;
}

export interface Gauge {
  top: number;
  height: number;
  capacity: number;
  tenths: number[];
}

export interface Knob {
  label: Message;
  value: number;
  min: number;
  max: number;
  step: number;
  unit?: string;
  paths: Path[];
}

export interface Tally {
  jobs: number;
  succeeded: number;
  lost: number;
  pending: number;
  cached: number;
  attempts: number;
  refused: number;
  errors: number;
  wasted: number;
  longest_stall_ms: number;
}

export interface Result {
  server: string;
  summary: Tally & {
    latency_ms: { p50: number; p95: number; p99: number; max: number };
    finished_ms: number | null;
    fairness: number;
  };
  limits: { title: Message; cause: string; refused: number }[];
  clients: (Tally & { name: string })[];
  sentences: Message[];
  advice: Message[];
  attempts?: Attempt[];
}

export interface Attempt {
  at_ms: number;
  client: string;
  job: number;
  try: number;
  status: number;
  cause: string;
  refused_by?: string;
  headers: [string, string][];
  body?: string;
}
