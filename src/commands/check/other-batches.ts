// What the other batches of a run mean for the findings of one.
import { type ObjectReference, placed, referenceTo, type Write, writeOf } from '../../delivery/write.ts';
import type { UnreadObject } from '../../facts/unread-source.ts';
import { memoized } from '../../kube/indexing.ts';
import type { KubeObject } from '../../kube/object.ts';
import { identityOf } from '../../output/baseline.ts';
import type { PlacedFinding } from '../../output/report.ts';
import type { Judgement, PlacedBatch } from './judge.ts';
import { deploysChart, isDeployer, nameOfDeployer } from '../../repository/deployers.ts';

/** Several batches may bring these to one cluster, as when they use one component. */
const SHARED_KINDS = /^(Namespace|CustomResourceDefinition|ConfigMap|Secret|(Git|Helm|OCI)Repository)$/;

const ownedBy = memoized(
  ({ writes }: PlacedBatch) =>
    new Set(
      writes
        .filter(({ kind }) => !SHARED_KINDS.test(kind))
        .map(({ group, kind, namespace, name }) => `${group} ${kind} ${namespace} ${name}`),
    ),
);

/** What a batch will find in the cluster, on top of what is there now. */
export interface Beside {
  writes: readonly Write[];
  /** The deployers that supply nothing more. */
  built: ReadonlySet<KubeObject>;
}

/** The objects of the batches that go to the same cluster. Two that hold the same object are alternatives. */
export function besideOf(batch: PlacedBatch, all: readonly PlacedBatch[], namespace: string): Beside {
  const isNeighbour = (other: PlacedBatch): boolean => {
    if (other === batch || other.isUnplaced || other.whyIncomplete) return false;
    if (other.isUnlisted && !batch.isLoose) return false;
    const isTogether = batch.isLoose || other.isLoose || (other.cluster && other.cluster === batch.cluster);
    return isTogether === true && ![...ownedBy(other)].some((key) => ownedBy(batch).has(key));
  };
  const neighbours = all.filter(isNeighbour);
  const implied = [...neighbours, batch].flatMap((other) =>
    (other.implied ?? []).map((object) => writeOf(placed(object, other.namespace ?? namespace), 'check')),
  );
  const others = neighbours.flatMap(({ writes }) => writes);
  const built = new Set(neighbours.flatMap(({ builtFrom, caveat }) => (caveat ? [] : builtFrom)));
  // What other batches' deployers make is among the batches, or else is left to `unlessCured`.
  const deployers = [
    ...others.filter(({ object }) => isDeployer(object)),
    ...batch.writes.filter(({ object }) => isDeployer(object) && built.has(nameOfDeployer(object))),
  ];
  return { writes: [...implied, ...others], built: new Set(deployers.map(({ object }) => object)) };
}

/** The objects that only a build could place, and the releases whose objects are missing. */
export function unbuiltIn(all: readonly PlacedBatch[]): Write[] {
  const built = new Set(all.map(({ builtFrom }) => builtFrom));
  return all
    .filter(({ isUndeployed }) => !isUndeployed)
    .flatMap(({ whyIncomplete, writes }) =>
      writes.filter(({ object }) =>
        isDeployer(object) ? deploysChart(object) && !built.has(nameOfDeployer(object)) : whyIncomplete,
      ),
    );
}

/** The same, with what is not built. */
export function withUnbuilt({ writes, built }: Beside, unbuilt: readonly Write[]): Beside {
  const mayBringMore = new Set(unbuilt.map(({ object }) => object));
  return {
    writes: [...new Set([...unbuilt, ...writes])],
    built: new Set([...built].filter((object) => !mayBringMore.has(object))),
  };
}

/** The objects of a chart that names no namespace may turn up in any. */
export function unplacedIn(all: readonly PlacedBatch[]): UnreadObject[] {
  return all
    .filter(({ isUnplaced, isUndeployed, builtFrom }) => isUnplaced && builtFrom && !isUndeployed)
    .flatMap(({ writes, builtFrom }) =>
      writes.map(({ kind, name }) => ({
        kind,
        name,
        reason: `${builtFrom} makes it, in a namespace that is not known`,
      })),
    );
}

/** A finding that what is not built may cure is undecided. */
export function unlessCured({ findings, undecided }: Judgement, again: Judgement): Judgement {
  const keyOf = (finding: PlacedFinding): string => `${identityOf(finding)} ${finding.path}`;
  const lasting = new Set(again.findings.map(keyOf));
  const cured = findings.filter((finding) => !lasting.has(keyOf(finding)));
  const reason = 'what is not built may supply what it needs';
  return {
    findings: findings.filter((finding) => lasting.has(keyOf(finding))),
    undecided: [
      ...undecided,
      ...cured.map(({ rule, object, file }) => ({
        rule,
        object,
        cause: 'unread-input' as const,
        reason,
        file,
      })),
    ],
  };
}

/** A change to the stored object is only likely if another batch holds that object and does not make the change. */
export function caveatOfOtherCluster(
  finding: PlacedFinding,
  judged: ReadonlyMap<PlacedBatch, Judgement>,
): string | undefined {
  // What is invalid is so in any cluster.
  if (finding.action !== 'deny' || finding.rule !== 'immutable-field') return undefined;
  const isSame = (object: ObjectReference): boolean =>
    object.name === finding.object.name && identityOf({ ...finding, object }) === identityOf(finding);
  for (const [{ writes, whyIncomplete, builtFrom = 'other files' }, { findings, undecided }] of judged) {
    const isSilent = ![...findings, ...undecided].some(
      ({ rule, object }) => rule === finding.rule && isSame(object),
    );
    if (!whyIncomplete && isSilent && writes.map(referenceTo).some(isSame))
      return `this cluster may get the object from ${builtFrom}`;
  }
  return undefined;
}
