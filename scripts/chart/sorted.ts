// Generated files must not depend on the order in which rules are listed.

export const sortedSet = <T extends string>(items: readonly T[]): T[] => [...new Set(items)].sort();

/** The groups come in the order of their keys. */
export function groupBy<T>(items: readonly T[], keyOf: (item: T) => string): [T, ...T[]][] {
  const groups = new Map<string, [T, ...T[]]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return [...groups].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, group]) => group);
}
