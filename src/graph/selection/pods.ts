// The pods that a selector may meet: those that templates promise, and those that run.
import type { Context } from '../../engine/rule.ts';
import type { Fact, Need } from '../../facts/fact.ts';
import { pods, podsLabelled } from '../../facts/pods.ts';
import { Unknown } from '../../facts/source.ts';
import { workloads } from '../../facts/workloads.ts';
import { controllerOf, type KubeObject, type Labels } from '../../kube/object.ts';
import { type LabelSelector, selects } from '../../kube/selector.ts';
import { POD, podTemplateOf } from '../../kube/workload.ts';
import { anyOf } from '../../util/patterns.ts';
import {
  asText,
  type Candidate,
  candidatesBy,
  joined,
  type Places,
  type Pool,
  poolOf,
  selected,
  without,
} from './candidates.ts';

export const POD_SELECTION_NEEDS: readonly Need[] = [...workloads.values(), pods];

export const POD_NAME = 'statefulset.kubernetes.io/pod-name';

/** Labels that controllers and injectors add, with values that no manifest tells. */
const ADDED_LABEL = anyOf([
  /^((rollouts-)?pod-template-hash|controller-revision-hash|pod-template-generation)$/,
  /^(batch\.kubernetes\.io\/)?(controller-uid|job-completion-index)$/,
  /^(apps\.kubernetes\.io\/pod-index|topology\.kubernetes\.io\/(zone|region))$/,
  /^(security|service|topology)\.istio\.io\/|^linkerd\.io\/(proxy-\w+|(control-plane|workload)-ns)$/,
]);

/** Past this many, a selector is too broad to say anything of what it selects. */
export const MOST_SELECTED = 100;

const WATCHED = [...workloads.values()].filter(({ source }) => source === 'watch');
const LOOKED_UP = [...workloads.values()].filter(({ source }) => source === 'lookup');

/** Static pods and add-ons, which a snapshot may not show and a managed cluster hides. */
const CONTROL_PLANE: readonly KubeObject[] = [
  ...['etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-scheduler'].map((name) =>
    systemPod(name, { component: name, tier: 'control-plane' }),
  ),
  ...['kube-dns', 'kube-proxy'].map((name) => systemPod(name, { 'k8s-app': name })),
];

function systemPod(name: string, labels: Labels): KubeObject {
  return { apiVersion: 'v1', kind: 'Pod', metadata: { name, namespace: 'kube-system', labels } };
}

/** A StatefulSet's first pod stands for all of them, as it may be scaled to any number. */
function withFirstOrdinal(labels: Record<string, string>): Labels {
  const name = labels[POD_NAME];
  return name === undefined ? labels : { ...labels, [POD_NAME]: name.replace(/-\d+$/, '-0') };
}

export function podLabelsOf(object: KubeObject): Labels | undefined {
  const { kind, metadata } = object;
  const pod = kind === POD.kind ? metadata : podTemplateOf(object)?.metadata;
  if (!pod) return undefined;
  const { name = '' } = metadata;
  return withFirstOrdinal({
    ...asText(pod.labels),
    ...(kind === 'StatefulSet' && { [POD_NAME]: `${name}-0` }),
    ...(kind === 'Job' && { 'job-name': name, 'batch.kubernetes.io/job-name': name }),
  });
}

const podsOf = candidatesBy(podLabelsOf);

/** What a selector asks that manifests can answer. */
export function podSelector({ matchLabels, matchExpressions }: LabelSelector): LabelSelector {
  return without(
    { matchLabels: withFirstOrdinal(asText(matchLabels)), matchExpressions },
    (key, value) => ADDED_LABEL.test(key) || (key === POD_NAME && value === undefined),
  );
}

function read({ facts }: Context, kinds: readonly Fact[], places: Places): Pool {
  return poolOf(
    kinds.flatMap((fact) => places.map((place) => facts.listSoFar(fact, place))),
    podsOf,
  );
}

/** The batch's workloads and those that the server watches. It costs the server no look-up. */
export function promisedPods(context: Context, places: Places): Pool {
  const others = [...LOOKED_UP, POD].flatMap((type) =>
    places.map((place) => context.batch.ofKind(type, place)),
  );
  if (places.includes('kube-system') || places.includes(undefined)) others.push(CONTROL_PLANE);
  return joined(
    read(context, WATCHED, places),
    poolOf(
      others.map((objects) => ({ objects })),
      podsOf,
    ),
  );
}

/** Asks only for the pods that may match. */
function podsInCluster(context: Context, places: Places, selector: LabelSelector): Pool {
  const required = (selector.matchExpressions ?? []).filter(({ operator }) => /^(In|Exists)$/.test(operator));
  const labels = {
    ...Object.fromEntries(required.map(({ key }) => [key, true as const])),
    ...selector.matchLabels,
    ...(selector.matchLabels?.[POD_NAME] !== undefined && { [POD_NAME]: true as const }),
  };
  return Object.keys(labels).length === 0 && places.includes(undefined)
    ? { lists: [], unknown: new Unknown('withheld', 'Toerail does not list all the pods of a cluster') }
    : read(context, [podsLabelled(labels)], places);
}

/** The workload that made a pod. A ReplicaSet's name is its Deployment's or Rollout's, and a hash. */
function makerOf(pod: KubeObject): { kinds: string[]; name: string } {
  const { kind = '', name = '' } = controllerOf(pod) ?? {};
  return kind === 'ReplicaSet'
    ? { kinds: ['Deployment', 'Rollout'], name: name.replace(/-\w+$/, '') }
    : { kinds: [kind], name };
}

export function isPodOf({ kind, metadata }: KubeObject, pod: KubeObject): boolean {
  const { kinds, name } = makerOf(pod);
  return kinds.includes(kind) && name === metadata.name && pod.metadata.namespace === metadata.namespace;
}

/** Whether a pod is selected only for the sake of a template that the batch replaces. */
function isReplaced({ batch, facts }: Context, { object }: Candidate, selector: LabelSelector): boolean {
  const { kinds, name } = makerOf(object);
  const { namespace } = object.metadata;
  return kinds.some((kind) => {
    const fact = workloads.get(kind);
    const stored = fact && batch.find(fact, name, namespace) && facts.stored(fact, name, namespace);
    return stored !== undefined && selects(selector, podLabelsOf(stored));
  });
}

/** What else the selector selects. It takes look-ups, so ask only once a fault is likely. */
export function otherPods(
  context: Context,
  places: Places,
  selector: LabelSelector,
): { found: Candidate[]; pool: Pool } {
  const pool = podsInCluster(context, places, selector);
  const running = selected(pool, selector, MOST_SELECTED).filter(
    (pod) => !isReplaced(context, pod, selector),
  );
  if (running.length > 0 || pool.unknown) return { found: running, pool };
  const makers = read(context, LOOKED_UP, places);
  return { found: selected(makers, selector, MOST_SELECTED), pool: joined(makers, pool) };
}
