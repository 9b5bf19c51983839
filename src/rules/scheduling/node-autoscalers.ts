// What may add nodes: a Karpenter NodePool, which can be read, or an autoscaler of which only signs show.
import type { Context } from '../../engine/rule.ts';
import { configMaps } from '../../facts/configuration.ts';
import type { Need } from '../../facts/fact.ts';
import { type Node, nodePools } from '../../facts/nodes.ts';
import { deployments, type Workload } from '../../facts/workloads.ts';
import { memoized } from '../../kube/indexing.ts';
import { placeOf } from '../../kube/object.ts';
import type { NodePool } from '../../facts/nodes.ts';
import { own } from '../../kube/object.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { allows, type Requirement } from '../../kube/selector.ts';
import {
  HOSTNAME,
  labelOf,
  NODE_NAME,
  someTermHolds,
  untolerated,
} from '../../model/scheduling/constraints.ts';
import type { Placement } from './placement.ts';

const POOL_LABEL = 'karpenter.sh/nodepool';

export const NODE_AUTOSCALER_NEEDS: readonly Need[] = [nodePools, deployments, configMaps];

/** By the labels and annotations of its nodes. EKS is absent: its node groups grow only by an autoscaler that shows. */
const PLATFORMS: readonly (readonly [string, RegExp])[] = [
  ['GKE', /^cloud\.google\.com\/gke-/],
  ['AKS', /^kubernetes\.azure\.com\//],
  ['EKS Fargate or Auto Mode', /^eks\.amazonaws\.com\/compute-type$/],
  ['DigitalOcean', /^doks\.digitalocean\.com\//],
  ['Linode', /^lke\.linode\.com\//],
  ['Scaleway', /^k8s\.scaleway\.com\//],
  ['OVHcloud', /^node\.k8s\.ovh\//],
  ['Gardener', /^worker\.gardener\.cloud\//],
  ['Cluster API', /^cluster\.x-k8s\.io\/machine$/],
  ["OpenShift's machine API", /^machine\.openshift\.io\/machine$/],
  ['Spot Ocean', /^spotinst\.io\//],
  ['CAST AI', /^provisioner\.cast\.ai\//],
  ['a Karpenter Provisioner', /^karpenter\.sh\/provisioner-name$/],
  ['a virtual cluster', /^vcluster\.loft\.sh\//],
];

/** Every key of a label or annotation that some node has. */
export const keysOnNodes = memoized((all: readonly Node[]) => {
  const keys = new Set<string>();
  for (const { metadata } of all) {
    for (const key in metadata.labels) keys.add(key);
    for (const key in metadata.annotations) keys.add(key);
  }
  return keys;
});

const platformOf = memoized((all: readonly Node[]) => {
  const keys = [...keysOnNodes(all)];
  return PLATFORMS.find(([, mark]) => keys.some((key) => mark.test(key)))?.[0];
});

const autoscalerAmong = memoized((all: readonly Workload[]) =>
  all.find(({ metadata, spec }) =>
    [metadata, ...(spec?.template?.spec?.containers ?? [])].some(({ name }) =>
      /cluster-?autoscaler/.test(name ?? ''),
    ),
  ),
);

/** Names what may add nodes, apart from the NodePools that can be read. */
export function nodeAutoscalerOf({ facts }: Context, all: readonly Node[]): string | undefined {
  const platform = platformOf(all);
  if (platform) return platform;
  if (keysOnNodes(all).has(POOL_LABEL) && facts.list(nodePools).length === 0) return 'Karpenter';
  const autoscaler = autoscalerAmong(facts.list(deployments));
  if (autoscaler) return `the cluster autoscaler ${placeOf(autoscaler.metadata)}`;
  // One that runs out of sight, in a provider's control plane, still writes this.
  return facts.get(configMaps, 'cluster-autoscaler-status', 'kube-system') && 'a cluster autoscaler';
}

/** Labels that the kubelet, the cloud or its drivers give a new node, though the pool does not name them. */
const GIVEN =
  /^(?!node-role\.)([^/]*\.)?(kubernetes\.io|k8s\.io|amazonaws\.com|azure\.com|google\.com|gke\.io)\/|^(karpenter|topology)\./;

/** Only the nodes of EKS's own node groups have these. */
const OF_NODE_GROUPS = /^eks\.amazonaws\.com\/(nodegroup|capacityType)/;

function couldMeet(pool: NodePool, requirement: Requirement): boolean {
  const { key, operator, values } = requirement;
  const { metadata, spec } = pool.spec?.template ?? {};
  const fixed = key === POOL_LABEL ? pool.metadata.name : own(metadata?.labels, key);
  if (fixed !== undefined) return allows(requirement, String(fixed));
  // A new node has a new name.
  if (key === HOSTNAME || key === NODE_NAME) return operator !== 'In';

  const bounds = (spec?.requirements ?? []).filter((bound) => bound.key === key);
  if (bounds.length === 0)
    return (GIVEN.test(key) && !OF_NODE_GROUPS.test(key)) || allows(requirement, undefined);
  const listed = operator === 'In' ? values : bounds.find((bound) => bound.operator === 'In')?.values;
  // Karpenter has operators of its own, such as Gte. What they allow is not judged.
  const sure = [requirement, ...bounds.filter((bound) => !['Gte', 'Lte'].includes(bound.operator))];
  return listed?.some((value) => sure.every((each) => allows(each, String(value)))) ?? true;
}

/** A pool with `replicas` keeps that many nodes, and launches none for a pending pod. */
function canGrow({ metadata, spec }: NodePool, nodes: readonly Node[]): boolean {
  const replicas = spec?.replicas ?? Infinity;
  return (
    replicas === Infinity ||
    nodes.filter((node) => labelOf(node, POOL_LABEL) === metadata.name).length < replicas
  );
}

/** The pool's instance types are not known, so any size will do. */
export function couldLaunchFor({ constraints, nodes }: Placement, pool: NodePool): boolean {
  const holds = (requirement: Requirement): boolean => couldMeet(pool, requirement);
  return (
    canGrow(pool, nodes) &&
    constraints.selector.every(holds) &&
    someTermHolds(constraints.terms, holds) &&
    constraints.topologies.every(({ key }) => holds({ key, operator: 'Exists' })) &&
    untolerated(constraints, pool.spec?.template?.spec?.taints).length === 0 &&
    [...constraints.requests].every(
      ([resource, amount]) => amount <= (parseQuantity(own(pool.spec?.limits, resource)) ?? Infinity),
    )
  );
}
