// The pod that admission would see when a controller creates it from a template.
import type { V1Container, V1ContainerPort, V1PodSecurityContext, V1Volume } from '@kubernetes/client-node';
import type { LimitRange } from '../../facts/resource-limits.ts';
import type { PathSegments } from '../../kube/field-path.ts';
import { memoizedLast } from '../../kube/indexing.ts';
import type { KubeObject } from '../../kube/object.ts';
import { type PodTemplate, podTemplateOf, serviceAccountOf } from '../../kube/workload.ts';

export interface PodContainer {
  spec: V1Container;
  list: 'initContainers' | 'containers';
  index: number;
  /** The mesh that adds it. The template does not hold it, so its path leads nowhere. */
  injectedBy?: string;
}

export interface PodVolume {
  spec: V1Volume;
  /** The field that holds its source: `hostPath`, `emptyDir`. */
  type: string;
  /** In `spec.volumes`, or for a claim in the StatefulSet's `volumeClaimTemplates`. */
  index: number;
  origin: 'template' | 'claim' | 'token' | 'injected';
  injectedBy?: string;
}

/** Read containers and volumes from its lists: those of `spec` are as written. */
export interface EffectivePod extends PodTemplate {
  serviceAccount: string;
  /** Init containers first. */
  containers: readonly PodContainer[];
  /** The token volume is here unless the pod declines it. Its ServiceAccount may still do so. */
  volumes: readonly PodVolume[];
  /** The LimitRanges whose defaults it has been given. `amountOf` and `totalOf` count them. */
  ranges: readonly LimitRange[];
  /** Completes "unless ...": why the injected containers may not be as predicted. */
  doubt?: string;
}

/** What an injector adds to a pod. */
interface Additions {
  initContainers?: readonly V1Container[];
  containers?: readonly V1Container[];
  volumes?: readonly V1Volume[];
  securityContext?: V1PodSecurityContext;
}

type StatefulSet = KubeObject<{ volumeClaimTemplates?: KubeObject[] }>;

export const VOLUME_TYPES = new Set(
  `awsElasticBlockStore azureDisk azureFile cephfs cinder configMap csi downwardAPI emptyDir ephemeral fc
  flexVolume flocker gcePersistentDisk gitRepo glusterfs hostPath image iscsi nfs persistentVolumeClaim
  photonPersistentDisk portworxVolume projected quobyte rbd scaleIO secret storageos vsphereVolume`.split(
    /\s+/,
  ),
);

export const TOKEN_DIRECTORY = '/var/run/secrets/kubernetes.io/serviceaccount';

export const TOKEN_VOLUME: PodVolume = {
  spec: { name: 'kube-api-access', projected: { sources: [{ serviceAccountToken: { path: 'token' } }] } },
  type: 'projected',
  index: 0,
  origin: 'token',
};

/** The pod of a workload, or a Pod itself. The rules of one review share it. */
export const effectivePod = memoizedLast((object: KubeObject): EffectivePod | undefined => {
  const template = podTemplateOf(object);
  if (!template) return undefined;

  const { metadata, spec, prefix } = template;
  const containers = containersOf(spec);
  const volumes = withClaims(volumesOf(spec.volumes, 'template'), object as StatefulSet);
  if (spec.automountServiceAccountToken !== false && !containers.every(mountsOwnToken)) {
    volumes.push(TOKEN_VOLUME);
  }
  return {
    metadata,
    spec,
    prefix,
    serviceAccount: serviceAccountOf(spec),
    containers,
    volumes,
    ranges: [],
  };
});

/** The pod once a mesh has injected into it. An added container takes the place of one of the same name. */
export function withInjected(pod: EffectivePod, additions: Additions, injectedBy: string): EffectivePod {
  const injected = <T>(part: T): T => ({ ...part, injectedBy });
  const added = containersOf(additions).map(injected);
  const kept = pod.containers.filter((own) => !added.some((other) => other.spec.name === own.spec.name));
  const { spec } = pod;
  const { securityContext } = additions;
  // oxlint-disable-next-line typescript/no-misused-spread -- the client types its plain data as classes
  const merged = securityContext && { ...spec.securityContext, ...securityContext };
  return {
    ...pod,
    spec: merged ? { ...spec, securityContext: merged } : spec,
    containers: [...kept, ...added],
    volumes: [...pod.volumes, ...volumesOf(additions.volumes, 'injected').map(injected)],
  };
}

function containersOf({ initContainers, containers }: Additions): PodContainer[] {
  const all: PodContainer[] = [];
  initContainers?.forEach((spec, index) => all.push({ spec, list: 'initContainers', index }));
  containers?.forEach((spec, index) => all.push({ spec, list: 'containers', index }));
  return all;
}

function volumesOf(volumes: readonly V1Volume[] | undefined, origin: PodVolume['origin']): PodVolume[] {
  return (volumes ?? []).map((spec, index) => ({ spec, type: typeOf(spec), index, origin }));
}

function typeOf(volume: V1Volume): string {
  for (const key in volume) if (VOLUME_TYPES.has(key) && volume[key as keyof V1Volume]) return key;
  return 'emptyDir';
}

/** A StatefulSet's claim takes the place of a volume of the same name. */
function withClaims(volumes: PodVolume[], { kind, spec }: StatefulSet): PodVolume[] {
  if (kind !== 'StatefulSet' || !spec?.volumeClaimTemplates) return volumes;
  const claims = spec.volumeClaimTemplates.map((claim, index): PodVolume => ({
    spec: { name: claim.metadata?.name ?? '' },
    type: 'persistentVolumeClaim',
    index,
    origin: 'claim',
  }));
  const claimed = new Set(claims.map((claim) => claim.spec.name));
  return [...claims, ...volumes.filter((volume) => !claimed.has(volume.spec.name))];
}

function mountsOwnToken({ spec }: PodContainer): boolean {
  return spec.volumeMounts?.some(({ mountPath }) => mountPath === TOKEN_DIRECTORY) ?? false;
}

/** Whether any container uses a volume, as a folder or as a device. */
export function isMounted({ containers }: EffectivePod, volume: string): boolean {
  const isOfVolume = ({ name }: { name: string }): boolean => name === volume;
  return containers.some(
    ({ spec }) => spec.volumeMounts?.some(isOfVolume) || spec.volumeDevices?.some(isOfVolume),
  );
}

/** On the host's network, every container port is a host port. Zero is none. */
export function hostPortOf(pod: EffectivePod, port: V1ContainerPort): number {
  return port.hostPort || (pod.spec.hostNetwork ? port.containerPort : 0);
}

/** A path in the applied object, from one in its pod. */
export function podPath(pod: Pick<PodTemplate, 'prefix'>, ...segments: PathSegments): PathSegments {
  return [...pod.prefix.split('.').slice(0, -1), ...segments];
}

/** A path from a container, or without one from the pod's `spec`. */
export function specPath(
  pod: EffectivePod,
  container: PodContainer | undefined,
  ...segments: PathSegments
): PathSegments {
  return podPath(pod, 'spec', ...(container ? [container.list, container.index] : []), ...segments);
}

/** An ordinary container, or an init container that is a sidecar. */
export function keepsRunning({ spec, list }: PodContainer): boolean {
  return list === 'containers' || spec.restartPolicy === 'Always';
}

export const OS_LABEL = 'kubernetes.io/os';

export function isForWindows({ spec }: EffectivePod): boolean {
  return (spec.os?.name ?? spec.nodeSelector?.[OS_LABEL]) === 'windows';
}
