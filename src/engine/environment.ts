import { BatchSource } from '../facts/batch-source.ts';
import type { Inquiries } from '../facts/inquiries.ts';
import { ObjectSet } from '../facts/object-set.ts';
import type { FactSource } from '../facts/source.ts';
import type { KubeObject } from '../kube/object.ts';
import { NEWEST_KNOWN_VERSION, type KubeVersion } from '../kube/version.ts';
import { isNeverApplied } from '../delivery/gitops.ts';
import type { Policy } from './policy.ts';
import type { Versions } from './rule.ts';
import type { Trace } from './trace.ts';
import type { KubeTarget } from './command.ts';
import type { Deployers, Write } from '../delivery/write.ts';

/** All that a review depends on, apart from its write. */
export interface Environment extends Deployers {
  policy: Policy;
  source: FactSource;
  inquiries?: Inquiries;
  versions: Versions;
  /** Milliseconds since the epoch. */
  now: number;
  batch?: ObjectSet;
  /** Those of the batch that one Argo CD Application syncs. Default: all. */
  application?: ObjectSet;
  /** The cluster that the commands in fixes must name. */
  kubeTarget?: KubeTarget;
  /** What the build of the objects under review lacked. */
  caveat?: string;
  trace?: Trace;
  /** Resolves when a write that is denied has waited long enough for its other checks. Default: never. */
  graceAfterDenial?(this: void): Promise<void>;
  /** The mutating webhook asks, and will make the edits that it is given. */
  isMutating?: boolean;
  /** Faults that wait for a second look are held back. Default: unless the change is whole. */
  isTooSoon?: boolean;
}

/** The target is the flag's, else the policy's, else the cluster's next release, else the newest known. */
export function versionsFor(policy: Policy, cluster?: KubeVersion, targetFlag?: KubeVersion): Versions {
  const asked = targetFlag ?? policy.targetVersion;
  const byDefault = cluster === undefined ? NEWEST_KNOWN_VERSION : cluster + 1;
  // A cluster that was upgraded past its policy's target does not go back.
  return {
    cluster,
    target: Math.max(asked ?? byDefault, cluster ?? 0),
    targetIsExplicit: asked !== undefined,
  };
}

/** The environment for writes that arrive together, and so may rely on each other. */
export function withBatch(
  environment: Environment,
  writes: readonly Write[],
  { removes, isBuilt }: Partial<Record<'removes' | 'isBuilt', (object: KubeObject) => boolean>> = {},
): Environment {
  const applied = writes.filter((write) => !isNeverApplied(write, environment));
  const batch = new ObjectSet(
    applied.map((write) => write.object),
    isBuilt,
  );
  const deleting = writes.some((write) => write.operation === 'DELETE');
  return {
    ...environment,
    batch,
    source: deleting ? environment.source : new BatchSource(batch, environment.source, removes),
  };
}
