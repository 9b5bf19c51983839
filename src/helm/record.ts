// Helm's release records, and which of them are worth judging.
import { isReleaseRecord } from '../delivery/helm.ts';
import type { EntryPoint, Write } from '../delivery/write.ts';
import type { ObjectSet } from '../facts/object-set.ts';
import { groupBy, memoized } from '../kube/indexing.ts';
import type { KubeObject } from '../kube/object.ts';

/**
 * - `install`, `upgrade`: Helm is about to apply the revision.
 * - `rollback`: likewise, and only what it removes is judged.
 * - `current`: it is applied, and the next `helm upgrade` will read it.
 * - `copy`: as `current`, but refusing it would stop a restore, or a later revision may have replaced it.
 */
export type Stage = 'install' | 'upgrade' | 'rollback' | 'current' | 'copy';

/** Undefined for Helm's bookkeeping: updates, superseded revisions and uninstalls. */
export function stageOf(record: Write, batch?: ObjectSet): Stage | undefined {
  if (record.operation !== 'CREATE') return undefined;
  switch (statusOf(record.object)) {
    case 'pending-install':
      return 'install';
    case 'pending-upgrade':
      return 'upgrade';
    case 'pending-rollback':
      return record.entryPoint === 'admission' ? 'rollback' : undefined;
    case 'deployed':
      if (record.entryPoint === 'admission') return 'copy';
      return laterRevisions(record, batch).some(isDeployed) ? undefined : 'current';
    case 'failed': {
      // Helm upgrades from a failed revision only if it is the last one and none is deployed.
      const isRead = laterRevisions(record, batch).length === 0 && !revisions(record, batch).some(isDeployed);
      return isRead && record.entryPoint !== 'admission' ? 'copy' : undefined;
    }
    default:
      return undefined;
  }
}

function statusOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.status;
}

export function releaseNameOf({ metadata }: KubeObject): string | undefined {
  return metadata.labels?.name;
}

export function revisionOf({ metadata }: KubeObject): number {
  return Number(metadata.labels?.version) || 0;
}

export function isDeployed(record: KubeObject): boolean {
  return statusOf(record) === 'deployed';
}

const byRelease = memoized((neighbours: readonly KubeObject[]) =>
  groupBy(neighbours.filter(isReleaseRecord), (record) => releaseNameOf(record) ?? ''),
);

function revisions(record: Write, batch?: ObjectSet): KubeObject[] {
  const neighbours = batch?.ofKind(record, record.namespace) ?? [];
  return byRelease(neighbours).get(releaseNameOf(record.object) ?? '') ?? [];
}

function laterRevisions(record: Write, batch?: ObjectSet): KubeObject[] {
  return revisions(record, batch).filter((other) => revisionOf(other) > revisionOf(record.object));
}

/** As `helmReleaseIdOf` gives it for the release's stored objects. */
export function releaseIdOf(record: Write): string {
  return `${record.namespace}/${releaseNameOf(record.object)}`;
}

/** That of the objects inside a record. */
export function entryPointWithin({ entryPoint }: Write): EntryPoint {
  return entryPoint === 'admission' ? 'release' : entryPoint;
}
