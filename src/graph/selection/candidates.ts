// What a selector may select, and how to find it without trying everything.
import type { Unknown } from '../../facts/source.ts';
import { memoized } from '../../kube/indexing.ts';
import { byLabels } from '../../kube/label-indexes.ts';
import { type KubeObject, type Labels, own, textOf } from '../../kube/object.ts';
import { type LabelSelector, selects } from '../../kube/selector.ts';

/** A Service, a Pod, or a workload that stands for its pods. */
export interface Candidate {
  object: KubeObject;
  labels: Labels;
}

/** Lists that keep their identity, so that each is indexed once. */
export interface Pool {
  lists: readonly (readonly Candidate[])[];
  /** Why there may be more. */
  unknown?: Unknown;
}

/** `undefined` is every namespace. */
export type Places = readonly (string | undefined)[];

/** An index costs about this many walks of a list, and most of the server's lists are gone before that. */
const WALKS_AN_INDEX = 50;

const indexed = byLabels(({ labels }: Candidate) => labels);
const usageOf = memoized<readonly Candidate[], { walks: number }>(() => ({ walks: 0 }));

function narrowed(list: readonly Candidate[], selector: LabelSelector): readonly Candidate[] {
  return usageOf(list).walks++ < WALKS_AN_INDEX ? list : indexed(list, selector);
}

export function selected({ lists }: Pool, selector: LabelSelector, most = 1): Candidate[] {
  const found: Candidate[] = [];
  for (const list of lists) {
    for (const candidate of narrowed(list, selector)) {
      if (selects(selector, candidate.labels) && found.push(candidate) === most) return found;
    }
  }
  return found;
}

/** Makes candidates of a list's objects, once. Those with no labels to show are left out. */
export function candidatesBy<T extends KubeObject>(
  labelsOf: (object: T) => Labels | undefined,
): (objects: readonly T[]) => readonly Candidate[] {
  const candidateOf = memoized((object: T) => {
    const labels = labelsOf(object);
    return labels && { object, labels };
  });
  return memoized((objects: readonly T[]) => objects.map(candidateOf).filter((one) => one !== undefined));
}

export function poolOf<T extends KubeObject>(
  reads: readonly { objects: readonly T[]; unknown?: Unknown }[],
  candidatesOf: (objects: readonly T[]) => readonly Candidate[],
): Pool {
  return {
    lists: reads.filter(({ objects }) => objects.length > 0).map(({ objects }) => candidatesOf(objects)),
    unknown: reads.find(({ unknown }) => unknown)?.unknown,
  };
}

export function joined(...pools: Pool[]): Pool {
  return {
    lists: pools.flatMap(({ lists }) => lists),
    unknown: pools.find(({ unknown }) => unknown)?.unknown,
  };
}

export function asText(labels: Labels | undefined): Record<string, string> {
  const all = Object.entries(labels ?? {});
  if (all.every(([, value]) => typeof value === 'string')) return { ...labels };
  const entries = all.map(([key, value]) => [key, textOf(value)]);
  return Object.fromEntries(entries.filter(([, text]) => text !== undefined)) as Record<string, string>;
}

export function without(
  { matchLabels, matchExpressions }: LabelSelector,
  isDropped: (key: string, value?: string) => boolean,
): LabelSelector {
  return {
    matchLabels: Object.fromEntries(Object.entries(matchLabels ?? {}).filter((pair) => !isDropped(...pair))),
    matchExpressions: matchExpressions?.filter(({ key }) => !isDropped(key)),
  };
}

export function keysOf({ matchLabels, matchExpressions }: LabelSelector): string[] {
  return [...Object.keys(matchLabels ?? {}), ...(matchExpressions ?? []).map(({ key }) => key)];
}

/** Whether none of its labels contradicts the selector, so that more labels would make it match. */
export function onlyLacks({ labels }: Candidate, { matchLabels = {} }: LabelSelector): boolean {
  return Object.entries(matchLabels).every(([key, value]) => (own(labels, key) ?? value) === value);
}
