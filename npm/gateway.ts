import type { Core, Input } from '../web/core/calls.ts';
import type { File as NamedText } from '../web/core/generated/config.ts';
import type { Exported, Patch } from '../web/core/generated/export.ts';
import type { Imported } from '../web/core/generated/gateway.ts';
import type { Message } from '../web/core/generated/message.ts';
import type { Scenario } from '../web/core/generated/scenario.ts';
import { type Contents, isContents, textOf } from './contents.ts';

export type { Exported, Imported, Patch };

/** How a gateway's configuration is read, wherever one is taken as a policy. */
export interface PolicyOptions {
  /** Narrows the policy to one host, or to a server block or frontend by name or number. */
  site?: string;
  /** Where the files have the limits of several gateways, the one to read. The error lists their names. */
  gateway?: string;
  /** Values for a template's placeholders, by name. */
  set?: Record<string, string | number | boolean>;
}

export interface ImportOptions extends PolicyOptions {
  /** The configuration's other files, by name: includes, lists, maps, or the rest of its folder. */
  includes?: Record<string, Contents>;
}

export interface ExportOptions extends PolicyOptions {
  /** nginx, haproxy, traefik, envoy-gateway, express, go, markdown or openapi. */
  to: string;
  /** The scenario's server to write, by name or number. The first, unless given. */
  server?: string;
  /** The header that carries a caller's key, in place of where the scenario says. */
  keyHeader?: string;
  /** Gives the file even if it does not limit the same requests as the scenario. `details` always does, and lists the differences. */
  allowLoss?: boolean;
  /** For envoy-gateway: the files with your HTTPRoutes, by name. Any in the policy's own text, unless given. */
  routes?: Record<string, Contents>;
  /** For envoy-gateway: the kind of rules. Whichever the routes' files show to be safe, unless given. */
  rules?: 'local' | 'global';
  /** The language of a page of documentation. */
  lang?: string;
  /** A file name for a page's image, which `details` then gives as `image`. Without one, the page holds the image. */
  image?: string;
  /** What builds a page's site: markdown, vitepress, starlight, docusaurus, mkdocs or hugo. `details` gives any `files` that it needs. */
  generator?: string;
}

/** Asks for what the command prints with --json. */
interface WithDetails {
  details: true;
}

export interface GatewayApi {
  /** Reads the limits of a gateway's configuration as a scenario. */
  importConfig(config: Contents, options: ImportOptions & WithDetails): Promise<Imported>;
  importConfig(config: Contents, options?: ImportOptions): Promise<Scenario>;
  /** Writes a scenario's limits for a target. The scenario may be an object, text, a preset's name or a configuration. */
  exportConfig(scenario: object | Contents, options: ExportOptions & WithDetails): Promise<Exported>;
  exportConfig(scenario: object | Contents, options: ExportOptions | string): Promise<string>;
  /** Gives the patch that makes your own files, by name, enforce a scenario, or an OpenAPI document state it. It changes no file. */
  patchConfig(
    files: Record<string, Contents>,
    scenario: object | Contents,
    options?: Pick<ExportOptions, 'server' | 'lang'>,
  ): Promise<Patch>;
}

function filesOf(named: Record<string, Contents>): Promise<NamedText[]> {
  return Promise.all(Object.entries(named).map(async ([name, contents]) => ({ name, text: await textOf(contents) })));
}

/** The core's form of those options. */
export function readingOf({ site, gateway, set = {} }: PolicyOptions): Omit<Input<'policy.open'>, 'files'> {
  return { site, gateway, set: Object.fromEntries(Object.entries(set).map(([name, value]) => [name, String(value)])) };
}

function isScenario(core: Core, text: string): Promise<boolean> {
  return core.call('scenario.read', { text }).then(
    () => true,
    () => false,
  );
}

/** A scenario in any form that the package takes, with what is unknown or assumed about a gateway's configuration. */
export async function sourceOf(
  core: Core,
  scenario: object | Contents,
  options: PolicyOptions = {},
): Promise<{ source: Input<'scenario.read'>; warnings?: Message[] }> {
  const text = await textOf(scenario);
  if (!options.site) {
    // A preset, or a scenario in JSON, needs only the small core unless it is to be narrowed.
    if (typeof scenario === 'string' && /^\s*[a-z][\w-]*\s*$/i.test(text)) return { source: { preset: text } };
    if (/^\s*\{/.test(text) && (await isScenario(core, text))) return { source: { text } };
  }
  const opened = await core.call('policy.open', { files: [{ name: '', text }], ...readingOf(options) });
  return { source: { scenario: opened.scenario }, warnings: opened.warnings };
}

export function gatewayApiOver(core: Core): GatewayApi {
  async function importConfig(config: Contents, options: ImportOptions & Partial<WithDetails> = {}): Promise<unknown> {
    const named = [['', config] as const, ...Object.entries(options.includes ?? {})];
    const files = await Promise.all(named.map(async ([name, contents]) => ({ name, text: await textOf(contents) })));
    const imported = await core.call('gateway.import', { files, ...readingOf(options) });
    return options.details ? imported : imported.scenario;
  }

  async function exportConfig(scenario: object | Contents, given: ExportOptions | string): Promise<unknown> {
    const options: ExportOptions & Partial<WithDetails> = typeof given === 'string' ? { to: given } : { ...given };
    const { to, server, keyHeader, rules, lang, image, generator, details, allowLoss } = options;
    const { source } = await sourceOf(core, scenario, options);
    const routes = await filesOf(options.routes ?? {});
    const policy_files = await filesOf(isContents(scenario) ? { '': scenario } : {});
    const input = {
      ...source,
      target: to,
      options: { server, key_header: keyHeader, routes, policy_files, rules, lang, image, generator },
    };
    const exported = await core.call('gateway.export', input);
    if (details) return exported;
    if (allowLoss || !exported.differences.length) return exported.text;
    const listed = exported.differences.map(({ says }) => says.message).join('\n');
    throw new Error(`The file differs from the scenario; allowLoss accepts that.\n${listed}`);
  }

  async function patchConfig(own: Record<string, Contents>, scenario: object | Contents, options = {}): Promise<Patch> {
    const files = await filesOf(own);
    return core.call('gateway.into', { ...(await sourceOf(core, scenario)).source, into: { files }, options });
  }

  return { importConfig, exportConfig, patchConfig } as GatewayApi;
}
