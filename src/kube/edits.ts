import { isRecord } from './object.ts';
import type { PathSegments } from './field-path.ts';

/** Sets a field, making any maps and lists that lead to it. An index one past a list's end appends. */
export interface Edit {
  path: PathSegments;
  value: unknown;
}

export interface PatchOperation {
  op: 'add' | 'replace';
  path: string;
  value: unknown;
}

export function childOf(parent: unknown, key: string | number): unknown {
  const isContainer = typeof parent === 'object' && parent !== null;
  return isContainer && Object.hasOwn(parent, key) ? (parent as Record<string, unknown>)[key] : undefined;
}

export function valueAt(value: unknown, ...path: PathSegments): unknown {
  return path.reduce(childOf, value);
}

/** A copy of `value` with one field set. What lies off the path is shared, not copied. */
function withField(value: unknown, [key, ...rest]: PathSegments, field: unknown): unknown {
  if (key === undefined) return field;
  const child = withField(childOf(value, key), rest, field);
  if (typeof key === 'string') return { ...(isRecord(value) ? value : {}), [key]: child };
  return (Array.isArray(value) ? value : []).toSpliced(key, 1, child);
}

export function applyEdits<T>(object: T, edits: readonly Edit[]): T {
  return edits.reduce((edited, { path, value }) => withField(edited, path, value) as T, object);
}

/** The same edits as a JSON Patch, which cannot make a parent: each adds at the first field that is missing. */
export function patchFor(object: unknown, edits: readonly Edit[]): PatchOperation[] {
  let current = object;
  return edits.map((edit) => {
    let existing = current;
    let depth = 0;
    for (const key of edit.path) {
      existing = childOf(existing, key);
      depth++;
      if (existing === undefined || existing === null) break;
    }
    current = applyEdits(current, [edit]);
    const pointer = edit.path
      .slice(0, depth)
      .map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`);
    return {
      op: existing === undefined ? 'add' : 'replace',
      path: pointer.join(''),
      value: withField(undefined, edit.path.slice(depth), edit.value),
    };
  });
}
