// The nodes that a cluster has, as they are when well and empty, and what can give it more.
import type { V1NodeSelectorRequirement } from '@kubernetes/client-node';
import type { KubeObject, Labels } from '../kube/object.ts';
import type { Amounts } from '../kube/quantity.ts';
import { anyOf } from '../util/patterns.ts';
import { defineFact, identity, keepKeys } from './fact.ts';

export interface Taint {
  key: string;
  value?: string;
  effect: string;
}

export type Node = KubeObject<{ taints?: Taint[] }, { allocatable?: Amounts; capacity?: Amounts }>;

/** What a node carries only while it starts, is unwell, is cordoned or is on its way out. */
const PASSING_TAINT = anyOf(
  [
    /^(node\.(cloudprovider\.)?kubernetes\.io|readiness\.k8s\.io)\//,
    /^(startup|status|ignore)-taint\.|ClusterAutoscaler$|^karpenter\.sh\/disrupt/,
    /not-?ready|uninitialized|unregistered|termination|\/(drain|draining|kured.*)$/,
  ],
  'i',
);

/** The marks of Cluster API and of OpenShift's machines, whose sets may grow. */
const MACHINE_MARKS = /^(cluster\.x-k8s\.io|machine\.openshift\.io)\/machine$/;

const MOST_SHARED = 2000;
const sharedParts = new Map<string, object>();

/** Nodes that are alike hold the very same object, which saves memory and lets them be grouped by identity. */
function shared<T extends object>(part: T): T {
  const text = JSON.stringify(part);
  if (sharedParts.size > MOST_SHARED) sharedParts.clear();
  if (!sharedParts.has(text)) sharedParts.set(text, part);
  return sharedParts.get(text) as T;
}

function lastingTaints(taints: readonly Taint[] | undefined): Taint[] {
  return (taints ?? [])
    .filter((taint) => /^No(Schedule|Execute)$/.test(taint?.effect) && !PASSING_TAINT.test(taint.key))
    .map(({ key, value, effect }) => ({ key, value, effect }));
}

/** A device that is unhealthy just now is missing from `allocatable`, and still counts. */
function sizeOf({ status }: Node): Amounts {
  const devices = Object.entries(status?.capacity ?? {}).filter(([resource]) => resource.includes('/'));
  return { ...(status?.allocatable ?? status?.capacity), ...Object.fromEntries(devices) };
}

export const nodes = defineFact<Node>({
  id: 'nodes',
  group: '',
  versions: ['v1'],
  kind: 'Node',
  resource: 'nodes',
  namespaced: false,
  source: 'watch',
  slowToList: true,
  project: (node) => ({
    ...identity(node, {
      labels: node.metadata.labels,
      annotations: keepKeys(node.metadata.annotations, MACHINE_MARKS),
    }),
    spec: shared({ taints: lastingTaints(node.spec?.taints) }),
    status: shared({ allocatable: sizeOf(node) }),
  }),
});

export type NodePool = KubeObject<{
  limits?: Amounts;
  replicas?: number;
  template?: {
    metadata?: { labels?: Labels };
    spec?: { requirements?: V1NodeSelectorRequirement[]; taints?: Taint[] };
  };
}>;

export const nodePools = defineFact<NodePool>({
  id: 'node-pools',
  group: 'karpenter.sh',
  versions: ['v1', 'v1beta1'],
  kind: 'NodePool',
  resource: 'nodepools',
  namespaced: false,
  source: 'watch',
  project: (pool) => {
    const { metadata, spec } = pool.spec?.template ?? {};
    return {
      ...identity(pool),
      spec: {
        limits: pool.spec?.limits,
        replicas: pool.spec?.replicas,
        template: {
          metadata: { labels: metadata?.labels },
          spec: { requirements: spec?.requirements, taints: lastingTaints(spec?.taints) },
        },
      },
    };
  },
});

/** Dynamic resource allocation can serve an extended resource that no node lists. */
export const deviceClasses = defineFact<KubeObject<{ extendedResourceName?: string }>>({
  id: 'device-classes',
  group: 'resource.k8s.io',
  versions: ['v1', 'v1beta2', 'v1beta1'],
  kind: 'DeviceClass',
  resource: 'deviceclasses',
  namespaced: false,
  source: 'watch',
  project: (deviceClass) => ({
    ...identity(deviceClass),
    spec: { extendedResourceName: deviceClass.spec?.extendedResourceName },
  }),
});
