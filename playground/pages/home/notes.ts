// A note describes the scenario that it was written for. Nothing here can tell whether an edit has made one false, so
// after any edit a note that ratescope wrote goes, and one that a person may have written is kept and says its age.

import type { Scenario } from '../../../web/scenario.ts';
import type { Work } from './history.ts';
import { builtIn } from './opening.ts';

const agedPrefix = 'Before an edit: ';
/** A scenario's texts may have 2,000 bytes, so a longer note than this has no room for the prefix. */
const longestAged = 2000 - agedPrefix.length;
const presets = builtIn.presets.map(({ scenario }) => scenario);
const builtInNotes = new Set([builtIn.first, ...presets].flatMap(notesOf));

/** A scenario that is being edited may have any shape. */
export function notesOf({ notes }: Scenario): string[] {
  return Array.isArray(notes) ? notes.map(String) : [];
}

/** What notes can be about: everything but the words. */
function subjectOf(scenario: Scenario): string {
  return JSON.stringify({ ...scenario, name: undefined, notes: undefined });
}

/** The notes of `edited` that were written for an earlier scenario. One that the edit itself wrote is fresh. */
export function outdatedBy(edited: Scenario, { scenario, outdated }: Work): string[] | undefined {
  if (edited === scenario || subjectOf(edited) === subjectOf(scenario)) return outdated;
  return notesOf(scenario).filter((note) => notesOf(edited).includes(note));
}

/** Whether the limits are still those that were imported. Other traffic leaves their explanation true. */
export function isAsImported({ imported, scenario }: Work): boolean {
  return JSON.stringify(imported?.scenario.servers) === JSON.stringify(scenario.servers);
}

/** The work's scenario with only words that are true of it. Whatever shows, saves or shares the work takes this. */
export function withTrueNotes(work: Work): Scenario {
  const { scenario, outdated, imported } = work;
  if (!outdated) return scenario;
  const [explanation, holds] = [imported?.scenario.notes ?? [], isAsImported(work)];
  const notes = notesOf(scenario).flatMap((note) => {
    if (explanation.includes(note)) return holds ? [note] : [];
    if (!outdated.includes(note) || note.startsWith(agedPrefix)) return [note];
    if (builtInNotes.has(note)) return [];
    return [new Blob([note]).size > longestAged ? note : agedPrefix + note];
  });
  // A preset's name may state its numbers too.
  const name = presets.some(({ name }) => name === scenario.name) ? `${scenario.name} (edited)` : scenario.name;
  return { ...scenario, name, notes: notes.length ? notes : undefined };
}
