// The one syntax for a path. It is the API server's, with three ways to name several fields:
//
//   spec.ports[0].name                        an item of a list
//   metadata.labels[app.kubernetes.io/name]   a key that is not a plain word
//   spec.ports[].name                         every item of a list
//   spec.http|tcp[].route                     either key
//   spec.bootstrap.*.secret                   every value of a map, or item of a list
import { childOf } from './edits.ts';

export type PathSegments = readonly (string | number)[];

export interface Field {
  path: PathSegments;
  value: unknown;
}

/** The keys to follow, or a sign for all of them. */
export type PathStep = PathSegments | '[]' | '*';

const STEP = /\[([^[\]]*)\]|[^.[\]]+/g;

const bracketedKey = (text: string): string | number => (/^\d+$/.test(text) ? Number(text) : text);

export function formatPath(segments: PathSegments): string {
  return segments
    .map((segment, index) => {
      if (typeof segment === 'number' || !/^[A-Za-z_][\w-]*$/.test(segment)) return `[${segment}]`;
      return index === 0 ? segment : `.${segment}`;
    })
    .join('');
}

/** Reads a path that names one field. */
export function parsePath(path: string): PathSegments {
  return Array.from(path.matchAll(STEP), ([plain, bracketed]) =>
    bracketed === undefined ? plain : bracketedKey(bracketed),
  );
}

/** Patterns come from tables and policies, so they are few. */
const parsedPatterns = new Map<string, readonly PathStep[]>();

/** Reads a path that may name several fields. */
export function stepsOfPattern(pattern: string): readonly PathStep[] {
  let steps = parsedPatterns.get(pattern);
  if (!steps) {
    steps = Array.from(pattern.matchAll(STEP), ([text, bracketed]): PathStep => {
      if (text === '[]' || text === '*') return text;
      return bracketed === undefined ? text.split('|') : [bracketedKey(bracketed)];
    });
    parsedPatterns.set(pattern, steps);
  }
  return steps;
}

function keysFor(step: PathStep, value: unknown): PathSegments {
  if (typeof step !== 'string') return step;
  if (Array.isArray(value)) return value.map((_, index) => index);
  return step === '*' && typeof value === 'object' && value !== null ? Object.keys(value) : [];
}

export function fieldOf({ path, value }: Field, key: string | number): Field {
  // The API server drops a null, so it is the same as no field.
  return { path: [...path, key], value: childOf(value, key) ?? undefined };
}

export function itemsOf(field: Field): Field[] {
  return keysFor('[]', field.value).map((index) => fieldOf(field, index));
}

/** The fields that are set at a pattern, each with its own path. */
export function fieldsAt(root: Field, pattern: string): Field[] {
  const fields: Field[] = [];
  collect(root.value, stepsOfPattern(pattern), [], root.path, fields);
  return fields;
}

/** Most patterns lead nowhere, so a path is put together only once it has led to a field. */
function collect(
  value: unknown,
  steps: readonly PathStep[],
  taken: (string | number)[],
  start: PathSegments,
  fields: Field[],
): void {
  const step = steps[taken.length];
  if (step === undefined) return void fields.push({ path: start.concat(taken), value });
  for (const key of keysFor(step, value)) {
    const child = childOf(value, key);
    if (child === undefined || child === null) continue;
    taken.push(key);
    collect(child, steps, taken, start, fields);
    taken.pop();
  }
}

/** The values that are set at a pattern. One that is a list gives its items. */
export function valuesAt(value: unknown, pattern: string): unknown[] {
  return fieldsAt({ path: [], value }, pattern).flatMap((field) => field.value);
}

/** A copy of `value` that holds only the fields at these patterns. */
export function keepPaths(value: unknown, patterns: readonly string[]): unknown {
  return keepSteps(value, patterns.map(stepsOfPattern), 0);
}

function keepSteps(value: unknown, paths: readonly (readonly PathStep[])[], depth: number): unknown {
  if (paths.some((steps) => steps.length === depth)) return value;
  if (paths.length === 0 || typeof value !== 'object' || value === null) return undefined;
  const isList = Array.isArray(value);
  const leadsTo = (step: PathStep | undefined, key: string | number): boolean =>
    step === '*' || (step === '[]' ? isList : step?.includes(key) === true);
  const kept = Object.entries(value).flatMap(([key, child], index) => {
    const onward = paths.filter((steps) => leadsTo(steps[depth], isList ? index : key));
    const keptChild = keepSteps(child, onward, depth + 1);
    return keptChild === undefined ? [] : [[key, keptChild] as const];
  });
  return isList ? kept.map(([, child]) => child) : Object.fromEntries(kept);
}
