// What a pod asks of a node, as the scheduler reads it, and whether an empty node has it.
import type { V1NodeSelectorTerm, V1Toleration } from '@kubernetes/client-node';
import type { Node, Taint } from '../../facts/nodes.ts';
import { own } from '../../kube/object.ts';
import type { V1TopologySpreadConstraint } from '@kubernetes/client-node';
import type { PathSegments } from '../../kube/field-path.ts';
import { memoized } from '../../kube/indexing.ts';
import { parseQuantity } from '../../kube/quantity.ts';
import { allows, type Requirement } from '../../kube/selector.ts';
import { requestsOf } from '../pod/amounts.ts';
import { type EffectivePod, specPath } from '../pod/effective-pod.ts';

export const HOSTNAME = 'kubernetes.io/hostname';
/** The only field that a term can select. Here it stands among the labels. */
export const NODE_NAME = 'metadata.name';

/** Kubernetes keeps these two equal to their successors. */
const OLD_NAMES = new Map(['os', 'arch'].map((key) => [`beta.kubernetes.io/${key}`, `kubernetes.io/${key}`]));

export function labelOf({ metadata: { name, labels } }: Node, key: string): string | undefined {
  const value = key === NODE_NAME ? name : (own(labels, key) ?? own(labels, OLD_NAMES.get(key) ?? key));
  // Every real node has a host name, so one that a snapshot leaves out is the node's name.
  return value === undefined ? (key === HOSTNAME ? name : undefined) : String(value);
}

export function requirementsOf(term: V1NodeSelectorTerm | undefined): Requirement[] {
  return [...(term?.matchExpressions ?? []), ...(term?.matchFields ?? [])];
}

export function meets(node: Node, requirement: Requirement): boolean {
  return allows(requirement, labelOf(node, requirement.key));
}

/** Terms are alternatives, and an empty one selects nothing. */
export function someTermHolds(
  terms: readonly (readonly Requirement[])[] | undefined,
  holds: (requirement: Requirement) => boolean,
): boolean {
  return terms?.some((term) => term.length > 0 && term.every(holds)) ?? true;
}

export function tolerates({ key, operator, value, effect }: V1Toleration, taint: Taint): boolean {
  if ((effect && effect !== taint.effect) || (key && key !== taint.key)) return false;
  if (operator === 'Exists') return true;
  if (operator === 'Gt' || operator === 'Lt')
    return allows({ key: '', operator, values: [value ?? ''] }, taint.value);
  return String(value ?? '') === String(taint.value ?? '');
}

/** `disk=ssd`, `zone NotIn (a, b)`, `gpu Exists` */
export function describeRequirement({ key, operator, values }: Requirement): string {
  if (operator === 'In' && values?.length === 1) return `${key}=${values[0]}`;
  return values?.length ? `${key} ${operator} (${values.join(', ')})` : `${key} ${operator}`;
}

export function describeTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

export const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
export const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

/** A label that a node must have, whatever its value, for a spread constraint or a pod affinity. */
export interface Topology {
  key: string;
  /** Of the constraint or term. */
  path: PathSegments;
  spread?: V1TopologySpreadConstraint;
}

export interface Constraints {
  pod: EffectivePod;
  /** `nodeSelector` and `nodeName`. */
  selector: readonly Requirement[];
  /** Of the required node affinity, if there is one. */
  terms?: readonly (readonly Requirement[])[];
  topologies: readonly Topology[];
  tolerations: readonly V1Toleration[];
  requests: ReadonlyMap<string, number>;
}

export const isExtended = (resource: string): boolean => resource.includes('/');

export function constraintsOf(pod: EffectivePod): Constraints {
  const { nodeSelector, nodeName, affinity } = pod.spec;
  const selector: Requirement[] = [];
  for (const key in nodeSelector)
    selector.push({ key, operator: 'In', values: [String(nodeSelector[key] ?? '')] });
  const tolerations = [...(pod.spec.tolerations ?? [])];
  if (nodeName) {
    selector.push({ key: NODE_NAME, operator: 'In', values: [String(nodeName)] });
    // Only the kubelet judges such a pod, and it heeds neither NoSchedule nor topology.
    tolerations.push({ operator: 'Exists', effect: 'NoSchedule' });
  }
  const requests = requestsOf(pod);
  // The ExtendedResourceToleration admission plugin adds these, and the API does not show whether it is on.
  for (const key of requests.keys())
    if (isExtended(key)) tolerations.push({ key, operator: 'Exists', effect: 'NoSchedule' });
  return {
    pod,
    selector,
    terms: affinity?.nodeAffinity?.[REQUIRED]?.nodeSelectorTerms?.map(requirementsOf),
    topologies: nodeName ? [] : topologiesOf(pod),
    tolerations,
    requests,
  };
}

export function requiredSpreadsOf(pod: EffectivePod): Required<Topology>[] {
  const required: Required<Topology>[] = [];
  pod.spec.topologySpreadConstraints?.forEach((spread, index) => {
    if (spread.whenUnsatisfiable !== 'DoNotSchedule') return;
    const path = specPath(pod, undefined, 'topologySpreadConstraints', index);
    required.push({ key: spread.topologyKey, path, spread });
  });
  return required;
}

function topologiesOf(pod: EffectivePod): Topology[] {
  const all: Topology[] = requiredSpreadsOf(pod);
  pod.spec.affinity?.podAffinity?.[REQUIRED]?.forEach(({ topologyKey: key }, index) =>
    all.push({ key, path: specPath(pod, undefined, 'affinity', 'podAffinity', REQUIRED, index) }),
  );
  // Every kubelet sets its host name.
  return all.filter(({ key }) => key && key !== HOSTNAME);
}

export function isSelected({ selector, terms }: Constraints, node: Node): boolean {
  const holds = (requirement: Requirement): boolean => meets(node, requirement);
  return selector.every(holds) && someTermHolds(terms, holds);
}

export function untolerated({ tolerations }: Constraints, taints: readonly Taint[] = []): Taint[] {
  return taints.filter((taint) => !tolerations.some((toleration) => tolerates(toleration, taint)));
}

/** What also decides whether a DaemonSet makes a pod for the node. */
export function isEligible(constraints: Constraints, node: Node): boolean {
  return isSelected(constraints, node) && untolerated(constraints, node.spec?.taints).length === 0;
}

export function lackedTopologies({ topologies }: Constraints, node: Node): Topology[] {
  return topologies.filter(({ key }) => labelOf(node, key) === undefined);
}

const amountsOf = memoized(
  (allocatable: object) =>
    new Map(Object.entries(allocatable).map(([resource, amount]) => [resource, parseQuantity(amount)])),
);

/** Every real node has the basic three, so a file that leaves one out says nothing of it. */
export function amountOn({ status }: Node, resource: string): number {
  const amount = status?.allocatable && amountsOf(status.allocatable).get(resource);
  return amount ?? (/^(cpu|memory|ephemeral-storage)$/.test(resource) ? Infinity : 0);
}

export function lackedResources({ requests }: Constraints, node: Node): string[] {
  const lacked: string[] = [];
  for (const [resource, amount] of requests) if (amount > amountOn(node, resource)) lacked.push(resource);
  return lacked;
}
