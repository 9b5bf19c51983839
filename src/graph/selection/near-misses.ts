// What a selector that matches nothing was meant to match.
import type { Context } from '../../engine/rule.ts';
import { podTemplates } from '../../facts/pod-templates.ts';
import type { Service } from '../../facts/services.ts';
import { Unknown } from '../../facts/source.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { type KubeObject, type Labels, own } from '../../kube/object.ts';
import { type LabelSelector, selects } from '../../kube/selector.ts';
import { isTypo, correctionOf } from '../typos.ts';
import { type Candidate, keysOf, onlyLacks, type Pool, selected, without } from './candidates.ts';
import { isElected } from './label-suppliers.ts';
import { fitsPorts } from './ports.ts';
import { isService, type Selection, selectionOf } from './selection.ts';

/**
 * - `typo`: one key or value is misspelt
 * - `wrong-labels`: it matches the workload's own labels and not its pods', or a Service's selector and not its labels
 * - `namesake`: the workload with the Service's name has other labels
 * - `unused`: the batch brings a related object that nothing of the kind selects
 */
export interface SelectorMiss {
  how: 'typo' | 'wrong-labels' | 'namesake' | 'unused';
  meant: Candidate;
}

/** How many of those that match the rest of a selector are compared with it one by one. */
const MOST_COMPARED = 200;
/** No selector that a person wrote has more labels. */
const MOST_LABELS = 12;
const MOST_READ = 3;

const KIND_SUFFIX = /-(svc|service|pdb|(service|pod)?-?monitor)$/;
/** Words that unrelated applications have in common. */
const COMMON_WORD =
  /^(app|svc|service|server|metrics|monitor|exporter|controller|operator|main|helm|true|k8s|\d+|.{0,2})$/;

const vocabularyOf = memoized((list: readonly Candidate[]) => {
  const values = new Map<string, Set<string>>();
  for (const { labels } of list)
    for (const key in labels) values.set(key, (values.get(key) ?? new Set<string>()).add(labels[key] ?? ''));
  return { keys: [...values.keys()], values: new Map(Array.from(values, ([key, all]) => [key, [...all]])) };
});

const byName = memoized((list: readonly Candidate[]) => groupBy(list, ({ object }) => object.metadata.name));

/** Each label of a selector, with the selector that is left without it. */
function eachLabel(selector: LabelSelector): { key: string; value: string; rest: LabelSelector }[] {
  return Object.entries(selector.matchLabels ?? {})
    .slice(0, MOST_LABELS)
    .map(([key, value]) => ({ key, value, rest: without(selector, (other) => other === key) }));
}

function hasTypoOf({ labels }: Candidate, key: string, value: string): boolean {
  const held = own(labels, key);
  if (held !== undefined) return isTypo(value, held);
  return Object.keys(labels).some((other) => labels[other] === value && isTypo(key, other));
}

/** What it would select but for a typo in one key or value. */
function typoAway(pool: Pool, selector: LabelSelector): Candidate | undefined {
  for (const { key, value, rest } of eachLabel(selector)) {
    for (const list of pool.lists) {
      const having = (label: Labels, count?: number): Candidate[] =>
        selected({ lists: [list] }, { ...rest, matchLabels: { ...rest.matchLabels, ...label } }, count);
      const alike = having({}, MOST_COMPARED);
      if (alike.length === MOST_COMPARED) {
        const { keys, values } = vocabularyOf(list);
        const [otherKey, otherValue] = [correctionOf(key, keys), correctionOf(value, values.get(key) ?? [])];
        if (otherValue) alike.push(...having({ [key]: otherValue }));
        if (otherKey) alike.push(...having({ [otherKey]: value }));
      }
      const found = alike.find((candidate) => hasTypoOf(candidate, key, value));
      if (found) return found;
    }
  }
  return undefined;
}

/** Those that have all of its labels but one, where it has several. Those that hold another value come first. */
function oneLabelAway(pool: Pool, selector: LabelSelector): Candidate[] {
  if (keysOf(selector).length < 2) return [];
  const found = eachLabel(selector).flatMap(({ rest }) => selected(pool, rest, MOST_READ));
  return found.sort((one, other) => Number(onlyLacks(one, selector)) - Number(onlyLacks(other, selector)));
}

function namesakeOf({ owner }: Selection, { lists }: Pool): Candidate | undefined {
  const { name = '' } = owner.metadata;
  return [name, name.replace(KIND_SUFFIX, '')].flatMap((one) =>
    lists.flatMap((list) => byName(list).get(one) ?? []),
  )[0];
}

/** Whether the selector matches its other set of labels: a workload's own, or those that a Service selects. */
function hasWrongLabels(context: Context, { object }: Candidate, selector: LabelSelector): boolean {
  if (isService(object)) return selects(selector, (object as Service).spec?.selector);
  const { facts } = context;
  const { name = '', namespace } = object.metadata;
  const fact = podTemplates.get(object.kind);
  const whole =
    object === context.object ? object : fact && facts.attempt(() => facts.get(fact, name, namespace));
  return whole !== undefined && !(whole instanceof Unknown) && selects(selector, whole.metadata.labels);
}

/** A Service "card" that selects app=card means it, though there is an app=cart. */
function isSpeltAsItsName({ owner, selector }: Selection, { object, labels }: Candidate): boolean {
  const name = owner.metadata.name?.replace(KIND_SUFFIX, '') ?? '';
  const isAmong = (values: Labels = {}): boolean => Object.values(values).includes(name);
  return isAmong(selector.matchLabels) && !isAmong(labels) && object.metadata.name !== name;
}

/** Needs no look-up. An election may yet set one label of the selector, so the typo may be in the others. */
export function typoIn(selection: Selection, pool: Pool): SelectorMiss | undefined {
  const { of, selector } = selection;
  const lasting = of === 'pod' ? without(selector, isElected) : selector;
  const mayMissRest =
    keysOf(lasting).length < keysOf(selector).length && selected(pool, lasting).length === 0;
  const meant = typoAway(pool, selector) ?? (mayMissRest ? typoAway(pool, lasting) : undefined);
  return meant && !isSpeltAsItsName(selection, meant) ? { how: 'typo', meant } : undefined;
}

/** Cheap, and true of whatever `typoIn` or `namesakeMiss` could find that a selector means. */
export function resembles(
  { owner, selector: { matchLabels = {} } }: Selection,
  candidate: Candidate,
): boolean {
  if (owner.metadata.name?.startsWith(candidate.object.metadata.name ?? '')) return true;
  for (const key in matchLabels) if (hasTypoOf(candidate, key, matchLabels[key] ?? '')) return true;
  return false;
}

/** A mistake that the object with the selector's own name shows. */
export function namesakeMiss(context: Context, selection: Selection, pool: Pool): SelectorMiss | undefined {
  const { owner, selector } = selection;
  const meant = namesakeOf(selection, pool);
  if (!meant) return undefined;
  if (hasWrongLabels(context, meant, selector)) return { how: 'wrong-labels', meant };
  // A monitor is often named for an operator, and selects what that operator makes.
  if (!isService(owner)) return undefined;
  const lasting = without(selector, isElected);
  if (selects(lasting, meant.labels)) return undefined;
  const held = Object.values(meant.labels);
  const isUnderOtherKeys = Object.values(lasting.matchLabels ?? {}).every((value) => held.includes(value));
  return isUnderOtherKeys || !onlyLacks(meant, lasting) ? { how: 'namesake', meant } : undefined;
}

export function wrongLabelsIn(
  context: Context,
  { selector }: Selection,
  pool: Pool,
): SelectorMiss | undefined {
  const meant = oneLabelAway(pool, selector)
    .slice(0, MOST_READ)
    .find((candidate) => hasWrongLabels(context, candidate, selector));
  return meant && { how: 'wrong-labels', meant };
}

/** The one that it comes closest to. It is worth a mention, and shows no mistake. */
export function closestTo(selection: Selection, pool: Pool): Candidate | undefined {
  const { selector } = selection;
  const close = oneLabelAway(pool, selector);
  const ways = new Set(
    close.map(({ labels }) =>
      keysOf(selector)
        .map((key) => own(labels, key))
        .join(),
    ),
  );
  return namesakeOf(selection, pool) ?? typoAway(pool, selector) ?? (ways.size === 1 ? close[0] : undefined);
}

function wordsOf({ metadata }: KubeObject, labels: Labels = {}): string[] {
  const words = [metadata.name ?? '', ...Object.values(labels)].join('-').toLowerCase().split(/[-_.]/);
  return words.filter((word) => !COMMON_WORD.test(word));
}

const selectorsAmong = memoized((owners: readonly KubeObject[]) =>
  owners.flatMap((owner) => selectionOf(owner)?.selector ?? []),
);

/** The only object of the batch that shares a word with it, has its ports, and that no other of its kind selects. */
export function unusedInBatch(
  { batch }: Context,
  selection: Selection,
  pool: Pool,
): SelectorMiss | undefined {
  const { owner, fact, selector } = selection;
  const words = new Set(wordsOf(owner, selector.matchLabels));
  const isUnused = ({ object, labels }: Candidate): boolean => {
    const { namespace } = object.metadata;
    return (
      wordsOf(object, labels).some((word) => words.has(word)) &&
      batch.whole(object) !== undefined &&
      fitsPorts(owner, object) &&
      !selectorsAmong(batch.ofKind(fact, namespace)).some((other) => selects(other, labels))
    );
  };
  const closest = closestTo(selection, pool);
  const [meant, second] = closest
    ? [closest].filter(isUnused)
    : selected(pool, {}, MOST_COMPARED).filter(isUnused);
  return meant && !second ? { how: 'unused', meant } : undefined;
}
