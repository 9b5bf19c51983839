// Matches selectors with labels without trying each selector on each set of labels.
import { memoized } from './indexing.ts';
import type { Labels } from './object.ts';
import type { LabelSelector } from './selector.ts';

/** Files a selector that asks for no label in particular. */
const ANY = '';

function pairsOf(labels: Labels | undefined): string[] {
  return Object.entries(labels ?? {}).map(([key, value]) => `${key}=${value}`);
}

/** What a selector selects has one pair of each list. */
function demandsOf(selector: LabelSelector | undefined): string[][] {
  const choices = (selector?.matchExpressions ?? [])
    .filter(({ operator }) => operator === 'In')
    .map(({ key, values }) => [...new Set(values)].map((value) => `${key}=${value}`));
  return [...pairsOf(selector?.matchLabels).map((pair) => [pair]), ...choices];
}

function indexBy<T>(items: readonly T[], keysOf: (item: T) => readonly string[]): Map<string, T[]> {
  const index = new Map<string, T[]>();
  for (const item of items) {
    for (const key of keysOf(item)) if (!index.get(key)?.push(item)) index.set(key, [item]);
  }
  return index;
}

function rarestDemand(
  selector: LabelSelector | undefined,
  index: Map<string, unknown[]>,
): string[] | undefined {
  const countOf = (pairs: string[]): number =>
    pairs.reduce((sum, pair) => sum + (index.get(pair)?.length ?? 0), 0);
  return demandsOf(selector).sort((first, second) => countOf(first) - countOf(second))[0];
}

/** Narrows a list to the items whose labels a selector might select. */
export function byLabels<T>(
  labelsOf: (item: T) => Labels | undefined,
): (all: readonly T[], selector: LabelSelector | undefined) => readonly T[] {
  const indexOf = memoized((all: readonly T[]) => indexBy(all, (item) => pairsOf(labelsOf(item))));
  return (all, selector) => {
    const index = indexOf(all);
    const lists = rarestDemand(selector, index)?.map((pair) => index.get(pair) ?? []) ?? [all];
    return lists.length > 1 ? lists.flat() : (lists[0] ?? []);
  };
}

/** Narrows a list to the items whose selectors might select some labels. */
export function bySelector<T>(
  selectorOf: (item: T) => LabelSelector | undefined,
): (all: readonly T[], labels: Labels | undefined) => readonly T[] {
  const indexOf = memoized((all: readonly T[]) => {
    const askers = indexBy(all, (item) => demandsOf(selectorOf(item)).flat());
    return indexBy(all, (item) => rarestDemand(selectorOf(item), askers) ?? [ANY]);
  });
  return (all, labels) => {
    if (all.length === 0) return all;
    const index = indexOf(all);
    return [ANY, ...pairsOf(labels)].flatMap((pair) => index.get(pair) ?? []);
  };
}
