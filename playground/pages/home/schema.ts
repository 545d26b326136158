import type { Json, JsonObject } from '../../../web/scenario.ts';

/** The parts of scenario.schema.json that lay out the forms. */
export interface Schema {
  type: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';
  title: string;
  description: string;
  default?: Json;
  enum?: string[];
  minimum?: number;
  minItems?: number;
  maxItems?: number;
  items?: Schema;
  properties?: Record<string, Schema>;
  'x-order'?: string[];
  'x-selector'?: string;
  'x-when'?: string[];
  'x-advanced'?: boolean;
  /** Too deep for a form. */
  'x-nested'?: boolean;
  'x-folded'?: string;
  'x-labels'?: string[];
  'x-starters'?: Record<string, JsonObject>;
  /** For a value, what is nearest to it under a choice that starts the field differently. */
  'x-nearest'?: Record<string, string>;
  'x-new'?: JsonObject;
  'x-duration'?: string[];
}

export type Field = [name: string, schema: Schema];

export async function loadSchema(): Promise<Schema> {
  return (await fetch('scenario.schema.json')).json();
}

function choiceOf(schema: Schema, value: JsonObject): string {
  const selector = schema['x-selector'] ?? '';
  return String(value[selector] ?? schema.properties?.[selector]?.default);
}

/** The fields that mean something, given what the object's selector says. */
export function fieldsOf(schema: Schema, value: JsonObject): Field[] {
  const choice = choiceOf(schema, value);
  return (schema['x-order'] ?? [])
    .map((name): Field => [name, schema.properties?.[name] as Schema])
    .filter(([name, field]) => name !== 'version' && name !== '$schema' && (field['x-when']?.includes(choice) ?? true));
}

/** Changes an object's selector. It keeps the fields that mean the same, and fills in those that the new choice needs. */
export function withChoice(schema: Schema, value: JsonObject, choice: string): JsonObject {
  const selector = schema['x-selector'] ?? '';
  const starters = schema.properties?.[selector]?.['x-starters'] ?? {};
  const [before, after] = [starters[choiceOf(schema, value)] ?? {}, starters[choice] ?? {}];
  const changed: JsonObject = { ...value, [selector]: choice };
  const carried = ([name, field]: Field): [string, Json | undefined] => {
    const differs = field['x-nearest'] && name in before && after[name] !== before[name];
    return [name, differs ? (field['x-nearest']?.[String(changed[name])] ?? after[name]) : changed[name]];
  };
  const kept = fieldsOf(schema, changed).filter(([name]) => name in changed);
  return { ...after, ...Object.fromEntries(kept.map(carried)) };
}

/** Says what a change of selector did to the fields that the user had set. */
export function sideEffects(schema: Schema, before: JsonObject, after: JsonObject): string {
  const effect = ([name, { title }]: Field): string[] => {
    if (name === schema['x-selector'] || !(name in before) || before[name] === after[name]) return [];
    return [
      name in after ? `“${title}” changed from ${before[name]} to ${after[name]}.` : `“${title}” no longer applies.`,
    ];
  };
  return fieldsOf(schema, before).flatMap(effect).join(' ');
}
