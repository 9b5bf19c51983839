// Selectors read backwards: what selects the workload or Service that is being written, or was meant to.
import { isDeepStrictEqual } from 'node:util';
import { isHelmTest } from '../../delivery/hooks.ts';
import type { Context, Target } from '../../engine/rule.ts';
import { workloads } from '../../facts/workloads.ts';
import { memoized } from '../../kube/indexing.ts';
import { isKind } from '../../kube/kinds.ts';
import { controllerOf, type KubeObject, placeOf } from '../../kube/object.ts';
import { selects } from '../../kube/selector.ts';
import { podTemplateOf, WORKLOADS } from '../../kube/workload.ts';
import { allOf } from '../../model/all-of.ts';
import { isIdle } from '../../model/pod/makers.ts';
import { outsideOf } from '../../model/scaling/neighbours.ts';
import { listIfInstalled } from '../references/installed.ts';
import { formerly } from '../stored.ts';
import { selected } from './candidates.ts';
import { namesakeMiss, resembles, type SelectorMiss, typoIn } from './near-misses.ts';
import { isPodOf, MOST_SELECTED, otherPods, promisedPods } from './pods.ts';
import {
  isOwned,
  isService,
  labelsOf,
  poolFor,
  type Selection,
  selectionOf,
  type SelectorRow,
  SERVICE_SELECTOR,
} from './selection.ts';

/** The workloads that people write to stand behind a Service. */
export const SERVING: readonly Target[] = WORKLOADS.filter(({ kind }) =>
  ['Deployment', 'StatefulSet', 'DaemonSet', 'Rollout'].includes(kind),
);

export function isServing(object: KubeObject): boolean {
  return SERVING.some((type) => isKind(object, type));
}

/** What a controller makes is not what a person meant a selector for. */
export function isSelectable(object: KubeObject): boolean {
  return (isServing(object) || isService(object)) && !controllerOf(object);
}

const storedSelectionOf = memoized((owner: KubeObject) => selectionOf(owner));

/** By the namespace that they select in, which is empty for every one. */
const byPlace = memoized((owners: readonly KubeObject[]) => {
  const places = new Map<string, Selection[]>();
  for (const owner of owners) {
    const selection = owner.metadata.deletionTimestamp ? undefined : storedSelectionOf(owner);
    for (const place of selection?.places ?? [])
      if (selection && !places.get(place ?? '')?.push(selection)) places.set(place ?? '', [selection]);
  }
  return places;
});

function selectorsOfRow(context: Context, { of, fact, spansNamespaces }: SelectorRow): readonly Selection[] {
  const { batch, object } = context;
  const { namespace = '' } = object.metadata;
  if ((of === 'Service') !== isService(object)) return [];
  const owners = listIfInstalled(context, fact, spansNamespaces ? undefined : namespace);
  if (owners.length === 0) return [];
  const places = byPlace(outsideOf(batch, owners));
  return (places.get(namespace) ?? []).concat(places.get('') ?? []);
}

/**
 * The stored selectors that look at objects like the written one. Those that are applied with it speak for
 * themselves. Needs `crds`, and the fact of each row.
 */
export function selectorsOver(context: Context, rows: readonly SelectorRow[]): Selection[] {
  const reads = rows.map((row) => () => selectorsOfRow(context, row));
  return allOf(context.facts, reads).flat();
}

/** The same, for a check that only brings forward what the selector's own check finds, and so needs no cluster. */
export function knownSelectorsOver(context: Context, rows: readonly SelectorRow[]): Selection[] {
  const known = rows.map((row) => context.facts.ifKnown(() => selectorsOfRow(context, row)) ?? []);
  // Every new workload passes here, and `flat` is many times slower.
  return ([] as Selection[]).concat(...known);
}

/** The written workload or Service as it was. Undefined if it is new, or if nothing shows that it is not. */
export function formerSelectable(context: Context): KubeObject | undefined {
  const { write, object } = context;
  const fact = isService(object) ? SERVICE_SELECTOR.fact : workloads.get(write.kind);
  return write.oldObject ?? (fact && formerly(fact, context));
}

function isSameObject(one: KubeObject, other: KubeObject): boolean {
  return one.kind === other.kind && placeOf(one.metadata) === placeOf(other.metadata);
}

/** What a selector selects apart from the written object, whose own pods are on their way out. */
export function othersSelected(
  context: Context,
  selection: Selection,
): { others: KubeObject[]; own: KubeObject[] } {
  const { object } = context;
  const pool = poolFor(context, selection);
  const running =
    selection.of === 'pod' ? otherPods(context, selection.places, selection.selector) : undefined;
  const unknown = pool.unknown ?? running?.pool.unknown;
  if (unknown) throw unknown;
  const all = [...selected(pool, selection.selector, MOST_SELECTED), ...(running?.found ?? [])]
    .map((candidate) => candidate.object)
    .filter((other) => !isSameObject(other, object));
  return {
    others: all.filter((one) => !isPodOf(object, one)),
    own: all.filter((one) => isPodOf(object, one)),
  };
}

/** The workloads that a selector selects, with the written one as it will be. It costs no look-up. */
export function workloadsSelectedBy(
  context: Context,
  selection: Pick<Selection, 'places' | 'selector'>,
): KubeObject[] {
  const { object } = context;
  const others = selected(promisedPods(context, selection.places), selection.selector, MOST_SELECTED)
    .map((candidate) => candidate.object)
    .filter((other) => other.spec !== undefined && !isSameObject(other, object))
    .map((other) => context.batch.whole(other) ?? other);
  const written = podTemplateOf(object) && selects(selection.selector, labelsOf(object)) ? [object] : [];
  return [...written, ...others].filter((workload) => !isIdle(workload) && !isHelmTest(workload));
}

/** The written Service's own selector, or else those of the stored Services that select the written workload. */
export function servicesAround(context: Context): Selection[] {
  const { object } = context;
  if (isService(object)) return isOwned(object) ? [] : [selectionOf(object) ?? []].flat();
  if (!isSelectable(object)) return [];
  return knownSelectorsOver(context, [SERVICE_SELECTOR]).filter(({ selector }) =>
    selects(selector, labelsOf(object)),
  );
}

/** The stored selectors that match nothing, and that nearly match the labels which the write brings. */
export function nearlySelecting(
  context: Context,
  rows: readonly SelectorRow[],
): (SelectorMiss & { selection: Selection })[] {
  const { object } = context;
  if (!isSelectable(object)) return [];
  const old = formerSelectable(context);
  const [labels, had] = [labelsOf(object), old && labelsOf(old)];
  if (isDeepStrictEqual(labels, had)) return [];
  const written = { object, labels };
  const pool = { lists: [[written]] };
  const resembling = knownSelectorsOver(context, rows).filter((one) => resembles(one, written));
  return resembling.flatMap((selection) => {
    const { selector } = selection;
    // A selector that the write leaves behind is for `breaks-dependents`.
    if (selects(selector, labels) || (had && selects(selector, had))) return [];
    if (selected(poolFor(context, selection), selector).length > 0) return [];
    const miss = typoIn(selection, pool) ?? namesakeMiss(context, selection, pool);
    if (!miss) return [];
    const { others, own } = othersSelected(context, selection);
    return others.length + own.length === 0 ? { ...miss, selection } : [];
  });
}
