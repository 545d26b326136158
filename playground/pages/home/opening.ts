import { core } from '../../../web/core/client.ts';
import type { Figure } from '../../../web/core/generated/figure.ts';
import { readText } from '../../../web/read-text.ts';
import { inWords, type Scenario } from '../../../web/scenario.ts';
import { decodeShare } from '../../../web/share.ts';
import type { Work } from './history.ts';
import type { Notice } from './notice.ts';

/** Written into the page when the site is built, so that the first figure needs no core. */
interface BuiltIn {
  first: Scenario;
  figure: Figure;
  presets: { id: string; scenario: Scenario }[];
}

export const builtIn: BuiltIn = JSON.parse(document.querySelector('#built-in')?.textContent ?? '');

/** What came of a link or a file: work, or why there is none, with any text that could be mended. */
export interface Opening {
  work?: Work;
  notice?: Notice;
  broken?: string;
}

/** Past the core's limit, so that the core refuses an oversized file and names the limit. */
const mostBytesRead = 8_000_004;
const mostWarningsShown = 3;

export function presetWork(id: string): Work | undefined {
  const preset = builtIn.presets.find((candidate) => candidate.id === id.toLowerCase());
  return preset && { scenario: preset.scenario, preset: preset.id };
}

async function openText(text: string, source: string): Promise<Opening> {
  try {
    const { scenario, warnings } = await core.call('scenario.read', { text });
    const said = warnings.slice(0, mostWarningsShown).map((warning) => inWords(warning).message);
    if (warnings.length > said.length) said.push(`There are ${warnings.length - said.length} more warnings.`);
    return { work: { scenario }, notice: said.length ? { text: `${source}: ${said.join(' ')}` } : undefined };
  } catch (cause) {
    return { notice: { text: `${source}: ${(cause as Error).message}`, isError: true }, broken: text };
  }
}

export async function openFile(file: File): Promise<Opening> {
  const opening = await openText(await readText(file.slice(0, mostBytesRead)), file.name);
  return file.size < mostBytesRead ? opening : { ...opening, broken: undefined };
}

export async function openFragment(hash: string): Promise<Opening> {
  if (hash === '') return { work: { scenario: builtIn.first } };
  const preset = /^#preset=(.*)/.exec(hash)?.[1];
  try {
    if (hash === '#local')
      throw new Error('That scenario was too long for a link, or did not run. Ask for it as a file.');
    if (preset === undefined) return await openText(await decodeShare(hash), 'The link');
    return { work: presetWork(preset) ?? { scenario: (await core.call('scenario.read', { preset })).scenario } };
  } catch (cause) {
    return { notice: { text: (cause as Error).message, isError: true } };
  }
}
