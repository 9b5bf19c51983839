// What a pod names. These rows start at the pod's `spec`.
import type { V1PodSpec } from '@kubernetes/client-node';
import { CLASS_ANNOTATION } from '../../facts/claims.ts';
import type { Workload } from '../../facts/workloads.ts';
import { childOf } from '../../kube/edits.ts';
import { memoizedLast } from '../../kube/indexing.ts';
import type { KubeObject } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import {
  CLAIM,
  CONFIG_MAP,
  PRIORITY_CLASS,
  type Referent,
  RUNTIME_CLASS,
  SECRET,
  SERVICE,
  SERVICE_ACCOUNT,
  STORAGE_CLASS,
} from './referents.ts';
import { type Holder, isOptional, type Row, type Surroundings } from './row.ts';

const CONTAINERS = 'initContainers|containers|ephemeralContainers[]';
/** `db.shop.svc`, also inside a URL or after a pod's name. */
const CLUSTER_NAME = /(?<![\w)}-])([a-z][a-z\d-]{0,62})\.([a-z\d][a-z\d-]{0,62})\.svc(?![\w-])/;
const CANNOT_START = 'the pod cannot start';

const mountedBy = memoizedLast((object: KubeObject) => {
  const spec: Partial<V1PodSpec> = podTemplateOf(object)?.spec ?? {};
  const mounted = new Set<unknown>();
  for (const list of [spec.initContainers, spec.containers, spec.ephemeralContainers]) {
    for (const container of list ?? []) {
      for (const mount of container.volumeMounts ?? []) mounted.add(mount.name);
    }
  }
  return mounted;
});

/** A StatefulSet's claim takes the place of a volume of the same name. */
function isReplaced(_: Holder, { object, item }: Surroundings): unknown {
  return (object as Workload).spec?.volumeClaimTemplates?.some((claim) => claim.metadata?.name === item.name);
}

/** The classes of the Secrets Store driver's volumes that a workload mounts. */
export function secretProviderClassesOf(object: KubeObject): unknown[] {
  return (podTemplateOf(object)?.spec.volumes ?? []).flatMap(({ name, csi }) =>
    csi && mountedBy(object).has(name) ? [csi.volumeAttributes?.secretProviderClass] : [],
  );
}

/** The kubelet sets up only the volumes that a container mounts. */
function isNotNeeded(holder: Holder, around: Surroundings): unknown {
  return isOptional(holder) || !mountedBy(around.object).has(around.item.name) || isReplaced(holder, around);
}

function mounted(at: string, to: Referent, name = 'name'): Row {
  return { at, name, to: [to], key: 'items[].key', consequence: CANNOT_START, unless: isNotNeeded };
}

function read(at: string, to: Referent): Row {
  const row = { at: `${CONTAINERS}.${at}`, name: 'name', to: [to], key: 'key', asVariable: true };
  return { ...row, consequence: CANNOT_START, unless: isOptional };
}

function admitted(name: string, to: Referent, unless?: Row['unless']): Row {
  return {
    at: '',
    name,
    to: [to],
    consequence: 'no pod will be created',
    reportedBy: 'pod-prerequisites',
    unless,
  };
}

/** `at` leads to a claim, or to the template of one. */
export function classOfClaim(at: string, unless?: Row['unless']): Row {
  return {
    at,
    name: 'spec.storageClassName',
    to: [STORAGE_CLASS],
    orDefault: true,
    immutable: true,
    consequence: 'the claim stays Pending',
    unless: (claim, around) =>
      childOf(claim.spec, 'volumeName') ||
      ['annotations', CLASS_ANNOTATION].reduce(childOf, claim.metadata) !== undefined ||
      unless?.(claim, around),
  };
}

export const POD_ROWS: readonly Row[] = [
  admitted('serviceAccountName', SERVICE_ACCOUNT),
  admitted('serviceAccount', SERVICE_ACCOUNT, (spec) => spec.serviceAccountName),
  admitted('priorityClassName', PRIORITY_CLASS),
  admitted('runtimeClassName', RUNTIME_CLASS),
  mounted('volumes[].configMap', CONFIG_MAP),
  mounted('volumes[].secret', SECRET, 'secretName'),
  mounted('volumes[].projected.sources[].configMap', CONFIG_MAP),
  mounted('volumes[].projected.sources[].secret', SECRET),
  mounted('volumes[].csi.nodePublishSecretRef', SECRET),
  // The scheduler waits for every claim, mounted or not.
  {
    at: 'volumes[].persistentVolumeClaim',
    name: 'claimName',
    to: [CLAIM],
    consequence: 'the pod cannot be scheduled',
    unless: isReplaced,
  },
  { ...classOfClaim('volumes[].ephemeral.volumeClaimTemplate', isReplaced), immutable: false },
  read('envFrom[].configMapRef', CONFIG_MAP),
  read('envFrom[].secretRef', SECRET),
  read('env[].valueFrom.configMapKeyRef', CONFIG_MAP),
  read('env[].valueFrom.secretKeyRef', SECRET),
  {
    at: `${CONTAINERS}.env[]`,
    name: 'value',
    to: [SERVICE],
    consequence: 'that name will not resolve',
    unless: ({ value }) => !String(value).includes('.svc'),
    parse: (value) => {
      const [, name, namespace] = CLUSTER_NAME.exec(value) ?? [];
      return name === undefined ? undefined : { name, namespace };
    },
    // Applications name Services that are optional, or in another cluster.
    onlyNearMiss: true,
    isGuess: true,
  },
  {
    at: 'imagePullSecrets[]',
    name: 'name',
    to: [SECRET],
    consequence: 'the pod cannot pull a private image',
    // The kubelet tries the pull without it, and charts name one whether or not they need it.
    onlyNearMiss: true,
    suits: (secret) => String(childOf(secret, 'type')).startsWith('kubernetes.io/docker'),
    mayDoWithout: true,
  },
];
