// The package in Node. index.ts has its types.
import { type Api, apiOver } from './api.ts';

export { RateScope } from '../web/embed/embed.ts';

export const {
  simulate,
  explain,
  inspect,
  importConfig,
  exportConfig,
  patchConfig,
  tune,
  diff,
  verify,
  plan,
  pacedFetch,
}: Api = apiOver(() => import('./node-core.ts'));
