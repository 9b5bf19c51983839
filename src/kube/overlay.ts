import { isRecord, own } from './object.ts';

/** Joins two partial views of one object. Where they differ, `over` wins. */
export function overlay<T>(under: T, over: T): T {
  if (Array.isArray(under) && Array.isArray(over) && under.length === over.length) {
    return over.map((item: unknown, index) => overlay<unknown>(under[index], item)) as T;
  }
  if (!isRecord(under) || !isRecord(over)) return over ?? under;
  const keys = new Set([...Object.keys(under), ...Object.keys(over)]);
  return Object.fromEntries([...keys].map((key) => [key, overlay(own(under, key), own(over, key))])) as T;
}
