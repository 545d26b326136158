// The package in browsers. Importing it also defines <rate-scope>.
import { type Api, apiOver } from './api.ts';

export type { Message } from '../web/core/messages.ts';
export { RateScope, type RateScopeAttributes } from '../web/embed/embed.ts';
export type { Attempt, Result } from '../web/figure/types.ts';
export type { Diagnosis } from '../web/response/types.ts';
export type { Budget, Finding, Report } from '../web/traffic/types.ts';
export type { Contents, ExplainOptions, ResponseParts, SimulateOptions, Simulation } from './api.ts';

const api: Api = apiOver(() => import('../web/core/client.ts'));

export const simulate: Api['simulate'] = api.simulate;
export const explain: Api['explain'] = api.explain;
export const inspect: Api['inspect'] = api.inspect;
