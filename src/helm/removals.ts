// What an upgrade deletes. The server may not read the last revision, but Helm has marked each object that it made.
import { HELM_LABEL, helmReleaseIdOf } from '../delivery/helm.ts';
import { isKeptByHelm } from '../delivery/marks.ts';
import { type InRelease, type Write, writeOf } from '../delivery/write.ts';
import type { Environment } from '../engine/environment.ts';
import type { Outcome } from '../engine/finding.ts';
import { review } from '../engine/review.ts';
import { type Fact, factsAmong } from '../facts/fact.ts';
import { ObjectSet } from '../facts/object-set.ts';
import { isTransient, lookedUp, Unknown } from '../facts/source.ts';
import { groupBy, memoized } from '../kube/indexing.ts';
import { groupOf, type KubeObject } from '../kube/object.ts';
import { isBuiltInGroup } from '../model/apis/kubernetes-apis.ts';
import { NEEDS } from '../rules/needs.ts';
import type { Contents } from './contents.ts';
import type { Item } from './items.ts';
import { entryPointWithin, releaseIdOf, type Stage } from './record.ts';

export type Removes = (stored: KubeObject) => boolean;

/** Undefined where the revision replaces none, or was not read whole. Hooks carry no mark. */
export function removalsOf(
  record: Write,
  stage: Stage,
  contents: Contents,
  items: readonly Item[],
): Removes | undefined {
  if ((stage !== 'upgrade' && stage !== 'rollback') || contents.unread.length > 0) return undefined;
  const id = releaseIdOf(record);
  const kept = new ObjectSet(items.flatMap(({ write, events }) => (events ? [] : write.object)));
  const isKept = ({ apiVersion, kind, metadata: { name = '', namespace } }: KubeObject): boolean =>
    // A custom kind that Toerail does not know to be cluster-scoped has been given the release's namespace.
    [namespace, namespace ?? record.namespace].some((place) =>
      // The oldest charts have their workloads in `extensions`.
      [groupOf(apiVersion), 'extensions'].some((group) => kept.find({ group, kind }, name, place)),
    );
  return (stored) =>
    helmReleaseIdOf(stored) === id &&
    !isKeptByHelm(stored) &&
    !stored.metadata.deletionTimestamp &&
    !isKept(stored);
}

const byRelease = memoized((objects: readonly KubeObject[]) => groupBy(objects, helmReleaseIdOf));

/** A kind that is not watched is listed by Helm's label, in the release's own namespace, without its contents. */
const ofHelm = memoized((fact: Fact): Fact => ({
  ...fact,
  labels: HELM_LABEL,
  metadataOnly: true,
  key: `${fact.key} of Helm`,
}));

/** Judges, as deletes, the objects that the revision drops. */
export async function reviewRemovals(
  record: Write,
  stage: Stage,
  removes: Removes,
  items: readonly Item[],
  environment: Environment,
): Promise<{ outcomes: (Outcome & { item: Item })[]; gaps: string[] }> {
  const { policy, source } = environment;
  const rules = policy.enabled.filter(({ rule }) => rule.judgesRemovals);
  const types = rules
    .flatMap(({ rule }) => rule.targets)
    .filter(({ operations }) => operations?.includes('DELETE'));
  const facts = factsAmong(NEEDS);
  const read = types.flatMap(
    ({ group, kind }) =>
      (isBuiltInGroup(group) &&
        facts.find(
          (fact) =>
            fact.group === group && fact.kind === kind && !fact.labels && !fact.name && !fact.liveOnly,
        )) ||
      [],
  );
  const lists = await Promise.all(
    [...new Set(read)].map((fact) =>
      lookedUp(() =>
        fact.source === 'watch' ? source.list(fact) : source.list(ofHelm(fact), record.namespace),
      ),
    ),
  );
  const id = releaseIdOf(record);
  const removed = lists
    .flatMap((list) => (list instanceof Unknown ? [] : (byRelease(list).get(id) ?? [])))
    .filter(removes);

  const release: InRelease = { write: 'none', isServerSide: false, isRollback: stage === 'rollback' };
  const batch = new ObjectSet([...removed, ...items.map(({ write }) => write.object)]);
  const outcomes = await Promise.all(
    removed.map(async (object) => {
      const write: Write = {
        ...writeOf(object, entryPointWithin(record), 'DELETE'),
        request: record.request,
        release,
      };
      const judging = policy.rulesFor(write).filter((configured) => rules.includes(configured));
      const outcome = await review(write, { ...environment, batch }, judging);
      return { ...outcome, item: { object, write, isDormant: false, isEarly: false } };
    }),
  );
  return {
    outcomes,
    gaps: lists.flatMap((list) => (list instanceof Unknown && isTransient(list) ? list.reason : [])),
  };
}
