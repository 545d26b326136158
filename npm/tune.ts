import type { Core, Input } from '../web/core/calls.ts';
import type { Report as DiffReport } from '../web/core/generated/diff.ts';
import type { Report as Tuning } from '../web/core/generated/tune.ts';
import type { AccessLog } from '../web/tune/log.ts';
import { type Contents, textOf } from './contents.ts';
import { type PolicyOptions, readingOf } from './gateway.ts';

export type { Tuning };

/** What the command prints with --json, and what it prints with --markdown and, given logs, with --csv. */
export type Diff = DiffReport & { markdown: string; csv?: string };

/** A rate such as `100/min`, a preset's name, a scenario or a gateway's file. */
type Policy = object | Contents;

interface LogOptions {
  /** Who a caller is: `ip`, `network`, or a field or query parameter. */
  by?: string;
  /** Takes the address from X-Forwarded-For, counting from 1 at the right. */
  hop?: number;
  routes?: string[];
  exceptRoutes?: string[];
  noAssets?: boolean;
  /** An nginx log_format, for a layout that is not recognised. */
  logFormat?: string;
  /** The log's field for each thing that a policy needs, as in `{ plan: 'tier', 'X-API-Key': 'token' }`. */
  fields?: Record<string, string>;
  /** Stops the reading. */
  signal?: AbortSignal;
  /** Is told the share of the bytes that have been read. */
  onProgress?(share: number): void;
}

export interface TuneOptions extends LogOptions {
  /** Policies to play instead of searching: rates such as `100/min`, presets, scenarios or gateways' files. */
  try?: Policy | Policy[];
  /** The abusers, as addresses, ranges or keys. The outliers, unless given. */
  stop?: string[];
  /** Callers that must never be refused. */
  keep?: string[];
  /** The share of everyone else's requests that the tightest fit may refuse. Giving it asks for that fit. */
  maxRefused?: string;
  /** How many of the callers that a limit hits are listed: 1,000, unless given. */
  top?: number;
  /** Recommends the tightest fit, and not round numbers with room to spare. */
  tightest?: boolean;
  /** Advises a limit for each `plan`, each `route`, or each value of a field. */
  group?: string;
  /** A policy from which a search takes the plans, the key and the proxies. */
  plans?: Policy;
}

export interface DiffOptions extends LogOptions, PolicyOptions {
  /** Access logs on which both policies are played. A Blob or File is streamed, and may be compressed. */
  logs?: Contents | Contents[];
  /** How many of the callers that are newly hit are listed: 1,000, unless given. */
  top?: number;
  /** The server to take from a scenario that has several, by name or number. */
  server?: string;
}

export interface TuneApi {
  /** Chooses a limit from access logs, or tries policies on them. A Blob or File is streamed, and may be compressed. */
  tune(logs: Contents | Contents[], options?: TuneOptions): Promise<Tuning>;
  /** Compares two policies by what they decide and, with logs, says who the change hits. */
  diff(before: Policy, after: Policy, options?: DiffOptions): Promise<Diff>;
}

export function tuneApiOver(core: Core): TuneApi {
  async function withLog<Answer>(
    logs: Contents | Contents[],
    options: LogOptions,
    purpose: Input<'tune.open'>,
    ask: (log: AccessLog) => Promise<Answer>,
  ): Promise<Answer> {
    const { by, hop, routes, exceptRoutes, noAssets, logFormat } = options;
    const fields = Object.entries(options.fields ?? {}).map((pair) => pair.join('='));
    const selection = {
      by,
      hop,
      routes,
      fields,
      except_routes: exceptRoutes,
      no_assets: noAssets,
      log_format: logFormat,
    };
    const files = [logs].flat().map((file) => (file instanceof Blob ? file : new Blob([file as BlobPart])));
    // Its decompressors are of no use to the package's other functions.
    const { AccessLog } = await import('../web/tune/log.ts');
    const log = await AccessLog.read(core, files, { ...selection, ...purpose }, options);
    try {
      return await ask(log);
    } finally {
      await log.close();
    }
  }

  return {
    async tune(logs, options = {}) {
      const { stop, keep, maxRefused, top, tightest, group } = options;
      const question = { stop, keep, max_refused: maxRefused, top, tightest };
      const play = await Promise.all([options.try ?? []].flat().map(textOf));
      const plans = await textOf(options.plans);
      return withLog(logs, options, { play, plans, group }, (log) =>
        play.length > 0 ? log.try(play, question) : log.search(question),
      );
    },
    async diff(old, next, options = {}) {
      const { logs = [], top, server } = options;
      const opened = async (policy: Policy): Promise<string> => {
        const { scenario } = await core.call('diff.open', {
          policy: { files: [{ name: '', text: await textOf(policy) }], ...readingOf(options) },
          server,
        });
        return JSON.stringify(scenario);
      };
      const policies = { before: await opened(old), after: await opened(next) };
      const { report, markdown, csv } = await ([logs].flat().length > 0
        ? withLog(logs, options, { play: [policies.before, policies.after] }, (log) => log.compare(policies, top))
        : core.call('diff.compare', policies));
      return { ...report, markdown, csv };
    },
  };
}
