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
  'x-labels'?: string[];
  'x-starters'?: Record<string, JsonObject>;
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

/** Changes an object's selector, keeping the fields that mean the same and filling in those that the new choice needs. */
export function withChoice(schema: Schema, value: JsonObject, choice: string): JsonObject {
  const selector = schema['x-selector'] ?? '';
  const starters = schema.properties?.[selector]?.['x-starters'] ?? {};
  const [before, after] = [starters[choiceOf(schema, value)] ?? {}, starters[choice] ?? {}];
  const changed: JsonObject = { ...value, [selector]: choice };
  const kept = fieldsOf(schema, changed).filter(
    ([name]) => name in changed && (!(name in after) || after[name] === before[name]),
  );
  return { ...after, ...Object.fromEntries(kept.map(([name]) => [name, changed[name]])) };
}
