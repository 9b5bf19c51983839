// Whether a post-install Job can safely run in Sync, and in which wave.
import type { V1JobSpec, V1PodSpec } from '@kubernetes/client-node';
import type { ObjectSet } from '../../facts/object-set.ts';
import type { KubeObject } from '../../kube/object.ts';
import { podTemplateOf, WORKLOADS } from '../../kube/workload.ts';
import { chartLabelOf } from './charts.ts';
import type { Chart } from './hook-options.ts';
import { type LateProvider, lateProvider, prerequisitesOf, serviceAccountOf } from './prerequisites.ts';
import {
  describeStep,
  HELM_WEIGHT,
  helmHooksOf,
  integerAnnotation,
  isHook,
  type Step,
  SYNC_WAVE,
  waveOf,
} from './sync-order.ts';

export type Job = KubeObject<V1JobSpec>;

interface Binding extends KubeObject {
  roleRef?: { kind: string; name: string };
  subjects?: { kind?: string; name?: string; namespace?: string }[];
}

const RBAC = 'rbac.authorization.k8s.io';
const LONG_RUNNING = WORKLOADS.filter(({ group }) => group !== 'batch');
const CHECKS_OR_ANNOUNCES = /(^|-)(smoke(-?tests?)?|e2e|notify|notifications?|clean-?up)(-|$)/;
const WAITS = /until|while|wait|retr(y|ies)/i;

function releaseOf({ metadata: { labels } }: KubeObject): string | undefined {
  return labels?.['app.kubernetes.io/instance'] ?? labels?.release;
}

/** The waves of the workloads that may wait for a Job: its own chart's, else its release's. */
export function workloadWaves(job: Job, batch: ObjectSet): number[] {
  const release = releaseOf(job);
  const ofRelease = LONG_RUNNING.flatMap((kind) => batch.ofKind(kind, job.metadata.namespace)).filter(
    (workload) =>
      !isHook(workload) && (release === undefined || (releaseOf(workload) ?? release) === release),
  );
  const chart = chartLabelOf(job);
  const ofChart = ofRelease.filter((workload) => chartLabelOf(workload) === chart);
  return [...new Set((ofChart.length > 0 ? ofChart : ofRelease).map(waveOf))].sort((a, b) => a - b);
}

function grantsTo(account: string, namespace: string | undefined, batch: ObjectSet): Binding[] {
  const bindings: Binding[] = [
    ...batch.ofKind({ group: RBAC, kind: 'RoleBinding' }, namespace),
    ...batch.ofKind({ group: RBAC, kind: 'ClusterRoleBinding' }),
  ];
  // `helm template` leaves the Job's namespace out but fills in a subject's, so only names can be compared.
  return bindings.filter(({ subjects }) =>
    subjects?.some((subject) => subject.kind === 'ServiceAccount' && subject.name === account),
  );
}

function firstLateNeed(job: Job, pod: V1PodSpec, step: Step, batch: ObjectSet): LateProvider | undefined {
  const { namespace } = job.metadata;
  const rbac = grantsTo(serviceAccountOf(pod), namespace, batch).flatMap(({ kind, metadata, roleRef }) => [
    { kind, name: metadata.name ?? '' },
    ...(roleRef ? [roleRef] : []),
  ]);
  return [...prerequisitesOf(pod), ...rbac]
    .map(({ kind, name }) =>
      lateProvider(
        batch,
        { kind, name, namespace: kind.startsWith('Cluster') ? undefined : namespace },
        step,
      ),
    )
    .find(Boolean);
}

/** Why even a known Job must stay where it is. `waves` are its workloads'. */
export function obstacleToMoving(
  job: Job,
  waves: number[],
  batch: ObjectSet,
  chart?: Chart,
): string | undefined {
  if (chart?.byHand) return chart.byHand;
  const deleteHook = helmHooksOf(job).find((hook) => hook.endsWith('-delete'));
  if (deleteHook && !chart?.deleteHookIsSafe) return `it is also a ${deleteHook} hook`;

  const ownWave = integerAnnotation(job, SYNC_WAVE);
  if (ownWave === undefined ? waves.length > 1 : waves.length > 0 && !waves.includes(ownWave)) {
    const own = ownWave === undefined ? 'no sync-wave' : `sync-wave ${ownWave}`;
    return `it has ${own}, and the workload that waits is in wave ${waves.join(' or ')}`;
  }

  const pod = podTemplateOf(job)?.spec;
  const late = pod && firstLateNeed(job, pod, { phase: 'Sync', wave: ownWave ?? waves[0] ?? 0 }, batch);
  return (
    late &&
    `it needs ${late.object.kind} ${late.object.metadata.name}, which comes in ${describeStep(late.step)}`
  );
}

/** Why a Job that nobody vouches for may not survive an early start. */
export function doubtAboutMoving(job: Job, name: string, batch: ObjectSet): string | undefined {
  if (CHECKS_OR_ANNOUNCES.test(name) || helmHooksOf(job).some((hook) => hook.startsWith('test'))) {
    return 'it looks like a test, a notification or a clean-up, which must follow the rollout';
  }

  if (helmHooksOf(job).includes('pre-install'))
    return 'it also runs before the install, which it would no longer do';

  const pod = podTemplateOf(job)?.spec;
  const commands = JSON.stringify(pod?.containers?.map(({ command, args }) => [command, args]) ?? []);
  if (job.spec?.backoffLimit === 0 && !pod?.initContainers?.length && !WAITS.test(commands)) {
    return 'it neither waits nor retries';
  }

  const weightOf = (hook: KubeObject): number => integerAnnotation(hook, HELM_WEIGHT) ?? 0;
  const earlier = batch
    .ofKind({ group: 'batch', kind: 'Job' }, job.metadata.namespace)
    .find(
      (other) =>
        weightOf(other) < weightOf(job) &&
        releaseOf(other) === releaseOf(job) &&
        helmHooksOf(other).includes('post-install'),
    );
  return earlier && `its Helm weight puts it after Job ${earlier.metadata.name}`;
}
