// What else a render holds around a Job. A batch may be a whole repository, so each question has an index.
import { helmHooksUnderArgoCd, helmWeightOf, isHook, waveOf } from '../../delivery/hooks.ts';
import type { ObjectSet } from '../../facts/object-set.ts';
import type { Binding } from '../../facts/rbac.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import type { KubeObject } from '../../kube/object.ts';
import { WORKLOADS } from '../../kube/workload.ts';
import { chartLabelOf } from './charts.ts';

export const RBAC = 'rbac.authorization.k8s.io';
export const LONG_RUNNING = WORKLOADS.filter(({ group }) => group !== 'batch');

function releaseOf({ metadata: { labels } }: KubeObject): string | undefined {
  return labels?.['app.kubernetes.io/instance'] ?? labels?.release;
}

/** Stands for every release, or every chart, in a key of `wavesIn`. */
const ANY = '*';

const wavesIn = memoized((batch: ObjectSet) => {
  const waves = new Map<string, Set<number>>();
  for (const workload of LONG_RUNNING.flatMap((kind) => batch.ofKind(kind))) {
    if (isHook(workload)) continue;
    for (const release of [releaseOf(workload), ANY]) {
      for (const chart of [chartLabelOf(workload), ANY]) {
        const key = `${workload.metadata.namespace} ${release} ${chart}`;
        waves.set(key, (waves.get(key) ?? new Set<number>()).add(waveOf(workload)));
      }
    }
  }
  return waves;
});

/** The waves of the workloads that may wait for a Job: its own chart's, else its release's. */
export function workloadWaves(job: KubeObject, batch: ObjectSet): number[] {
  const own = releaseOf(job);
  // A workload that names no release may be of any.
  const releases = own === undefined ? [ANY] : [own, undefined];
  const wavesOf = (chart?: string): number[] =>
    releases.flatMap((release) => [
      ...(wavesIn(batch).get(`${job.metadata.namespace} ${release} ${chart}`) ?? []),
    ]);
  const ofChart = wavesOf(chartLabelOf(job));
  return [...new Set(ofChart.length > 0 ? ofChart : wavesOf(ANY))].sort((a, b) => a - b);
}

const grantsByAccount = memoized((batch: ObjectSet) => {
  const bindings: Binding[] = ['RoleBinding', 'ClusterRoleBinding'].flatMap((kind) =>
    batch.ofKind({ group: RBAC, kind }),
  );
  const grants = bindings.flatMap((binding) =>
    (binding.subjects ?? [])
      .filter((subject) => subject?.kind === 'ServiceAccount')
      .map(({ name }) => ({ name, binding })),
  );
  // `helm template` leaves the Job's namespace out but fills in a subject's, so that one cannot be compared.
  return groupBy(grants, ({ name, binding }) => `${binding.metadata.namespace} ${name}`);
});

export function bindingsOf(account: string, namespace: string | undefined, batch: ObjectSet): Binding[] {
  return [namespace, undefined]
    .flatMap((place) => grantsByAccount(batch).get(`${place} ${account}`) ?? [])
    .map(({ binding }) => binding);
}

const releaseKeyOf = (job: KubeObject): string => `${job.metadata.namespace} ${releaseOf(job)}`;

const hookJobsByRelease = memoized((batch: ObjectSet) => {
  const jobs = batch.ofKind({ group: 'batch', kind: 'Job' });
  const hooks = jobs.filter((job) => helmHooksUnderArgoCd(job).includes('post-install'));
  return groupBy(
    hooks.sort((first, second) => helmWeightOf(first) - helmWeightOf(second)),
    releaseKeyOf,
  );
});

/** A post-install Job of the same release that Helm runs before this one. */
export function jobBefore(job: KubeObject, batch: ObjectSet): KubeObject | undefined {
  const first = hookJobsByRelease(batch).get(releaseKeyOf(job))?.[0];
  return first && helmWeightOf(first) < helmWeightOf(job) ? first : undefined;
}
