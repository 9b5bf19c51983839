// Generated files must not depend on the order in which rules are listed.
import { groupBy } from '../../src/kube/indexing.ts';

export const sortedSet = <T extends string>(items: readonly T[]): T[] => [...new Set(items)].sort();

/** The groups come in the order of their keys. */
export function sortedGroups<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  return [...groupBy(items, keyOf)]
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, group]) => group as [T, ...T[]]);
}
