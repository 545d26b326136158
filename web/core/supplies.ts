import type { CallName } from './calls.ts';
import { CoreError } from './protocol.ts';

/** Data that a module leaves out, and the call that takes it. */
export interface Supply {
  call: CallName;
  url: URL;
}

/** Each is listed under the code of the error with which the module asks for it. */
const supplies: Record<string, Supply> = {
  'core.needs_zones': { call: 'zones.supply', url: new URL(CORE_ZONES_FILE, import.meta.url) },
  'core.needs_languages': { call: 'languages.supply', url: new URL(CORE_LANGUAGES_FILE, import.meta.url) },
  'core.needs_translations': { call: 'translations.supply', url: new URL(CORE_TRANSLATIONS_FILE, import.meta.url) },
};

/** A module gives up on work that needs time zones or another language. This sends it the data, and tries the work again. */
export async function withSupplies<Result>(
  work: () => Result | Promise<Result>,
  send: (supply: Supply) => Promise<unknown>,
): Promise<Result> {
  const sent = new Set<Supply>();
  for (;;) {
    try {
      return await work();
    } catch (cause) {
      const supply = cause instanceof CoreError && supplies[cause.detail.code];
      if (!supply || sent.has(supply)) throw cause;
      sent.add(supply);
      await send(supply);
    }
  }
}
