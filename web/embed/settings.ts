import { textInside } from './host.ts';

export const attributeNames = [
  'preset',
  'src',
  'share',
  'algorithm',
  'limit',
  'period',
  'burst',
  'compare',
  'view',
  'url',
  'now',
  'controls',
  'autoplay',
  'poster',
  'outline',
  'messages',
  'theme',
] as const;

/** The attributes of `<rate-scope>`. docs/embed.md describes each. */
export type RateScopeAttributes = Partial<Record<(typeof attributeNames)[number], string>>;

/** The attributes, tidied, with the text of the response in the view that shows one. */
export interface Settings extends Omit<RateScopeAttributes, 'controls'> {
  controls: string[];
  response?: string;
}

export function settingsOf(element: Element): Settings {
  const given: RateScopeAttributes = {};
  for (const name of attributeNames) given[name] = element.getAttribute(name)?.trim();
  const view = given.view?.toLowerCase();
  const hasScenario = given.preset || given.src || given.share || given.limit || given.algorithm;
  return {
    ...given,
    view,
    controls: (given.controls || 'play zoom send sliders table').toLowerCase().match(/[^\s,]+/g) ?? [],
    response: view === 'response' || !(view || hasScenario) ? textInside(element) : undefined,
  };
}
