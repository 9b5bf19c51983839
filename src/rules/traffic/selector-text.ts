// The words and the fixes for a selector that misses.
import { command, type Command } from '../../engine/command.ts';
import { editOf, type Step, stepsOf } from '../../engine/fix.ts';
import { isTypo } from '../../graph/typos.ts';
import type { Candidate } from '../../graph/selection/candidates.ts';
import { isElected } from '../../graph/selection/label-suppliers.ts';
import type { SelectorMiss } from '../../graph/selection/near-misses.ts';
import { POD_NAME } from '../../graph/selection/pods.ts';
import { labelsFieldOf, type Selection } from '../../graph/selection/selection.ts';
import { kindAndName, type KubeObject, type Labels, own } from '../../kube/object.ts';
import { type LabelSelector, selects } from '../../kube/selector.ts';
import { someOf } from '../../util/phrases.ts';

type Pair = [key: string, value: string];

/** As kubectl takes it. */
export function selectorText({ matchLabels, matchExpressions }: LabelSelector): string {
  const expressions = (matchExpressions ?? []).map(({ key, operator, values }) => {
    if (values?.length) return `${key} ${operator.toLowerCase()} (${values.join()})`;
    return operator === 'Exists' ? key : `!${key}`;
  });
  return [...Object.entries(matchLabels ?? {}).map((pair) => pair.join('=')), ...expressions].join();
}

/** For each label that the candidate does not match, the one that it has in its place. */
function differences(
  { selector, written }: Selection,
  { labels }: Candidate,
): { wanted: Pair; has?: Pair }[] {
  const asked = selector.matchLabels ?? {};
  return Object.entries(asked).flatMap(([key, value]) => {
    const held = own(labels, key);
    if (held === value) return [];
    const wanted: Pair = [key, own(written.matchLabels, key) ?? value];
    const ordinal = key === POD_NAME ? /-\d+$/.exec(wanted[1])?.[0] : undefined;
    if (held !== undefined) return { wanted, has: [key, ordinal ? held.replace(/-0$/, ordinal) : held] };
    const isInItsPlace = ([other, its]: Pair): boolean =>
      its === value &&
      own(asked, other) === undefined &&
      (isTypo(key, other) || /(^|[-/])(app|name)$/.test(other));
    return { wanted, has: Object.entries(labels).find(isInItsPlace) };
  });
}

/** `the pods of Deployment "web" have app=web` */
export function contrast(
  selection: Selection,
  { meant, how }: Pick<SelectorMiss, 'meant'> & Partial<SelectorMiss>,
): string {
  const name = kindAndName(meant.object, selection.owner.metadata.namespace);
  const who = ['Pod', 'Service'].includes(meant.object.kind) ? `${name} has` : `the pods of ${name} have`;
  const labels = differences(selection, meant).map(
    ({ wanted, has }) => has?.join('=') ?? `no label ${wanted[0]}`,
  );
  const where = selection.of === 'pod' ? 'on the workload itself' : "in that Service's selector";
  return `${who} ${someOf(labels)}${how === 'wrong-labels' ? `; the selected labels are only ${where}` : ''}`;
}

/**
 * The steps that make a selector match, for the object that is `judged`. A label that the candidate lacks is added to
 * it, as a selector without that label might select too much.
 */
export function matching(selection: Selection, candidate: Candidate, judged: KubeObject): Step[] {
  const { owner, path } = selection;
  const all = differences(selection, candidate);
  const corrected = all.flatMap(({ has }) => (has ? [has] : []));
  const lacking = all.filter(({ wanted, has }) => !has && !isElected(...wanted)).map(({ wanted }) => wanted);
  const renamed = all.filter(({ wanted, has }) => has && has[0] !== wanted[0]);
  const ofSelector = [
    { in: path, set: Object.fromEntries(corrected) },
    ...renamed.map(({ wanted }) => ({ remove: [...path, wanted[0]] })),
  ];
  const ofCandidate = [{ in: labelsFieldOf(candidate.object), set: Object.fromEntries(lacking) }];
  return [
    ...(corrected.length > 0 ? stepsOf(editOf(owner, ofSelector, judged)) : []),
    ...(lacking.length > 0 ? stepsOf(editOf(candidate.object, ofCandidate, judged)) : []),
  ];
}

/** `the selector app=wbe matches no pod in namespace "shop"` */
export function matchesNothing({ of, written, places }: Selection): string {
  const where = places.includes(undefined)
    ? 'any namespace'
    : `namespace ${someOf(places.map((place) => `"${place}"`))}`;
  return `the selector ${selectorText(written) || '{}'} matches no ${of} in ${where}`;
}

/** The labels to set so that a selector matches, if setting some is enough. */
export function labelsFor(selector: LabelSelector, labels: Labels | undefined): Labels | undefined {
  const chosen = (selector.matchExpressions ?? [])
    .filter((expression) => !selects({ matchExpressions: [expression] }, labels))
    .map(({ key, values }): Pair => [key, values?.[0] ?? 'true']);
  const unmet = Object.entries(selector.matchLabels ?? {}).filter(
    ([key, value]) => own(labels, key) !== value,
  );
  const wanted = Object.fromEntries([...unmet, ...chosen]);
  return selects(selector, { ...labels, ...wanted }) ? wanted : undefined;
}

/** The command that makes a selector select a namespace. It only adds labels, as others may rest on those that are there. */
export function labelling({ metadata }: KubeObject, selector: LabelSelector): Command | undefined {
  const wanted = Object.entries(labelsFor(selector, metadata.labels) ?? {});
  const isTaken = ([key]: Pair): boolean =>
    key === 'kubernetes.io/metadata.name' || own(metadata.labels, key) !== undefined;
  if (wanted.length === 0 || wanted.some(isTaken)) return undefined;
  return command`kubectl label namespace ${metadata.name} ${wanted.map((pair) => pair.join('='))}`;
}
