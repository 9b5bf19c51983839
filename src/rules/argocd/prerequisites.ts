// What a pod needs before it can start, and when a sync of the same files provides it.
import type { V1Container, V1PodSpec } from '@kubernetes/client-node';
import type { ObjectSet } from '../../facts/object-set.ts';
import { groupBy, memoized } from '../../kube/indexing.ts';
import { groupOf, type KubeObject } from '../../kube/object.ts';
import { firstStepOf, isAfter, type Step } from './sync-order.ts';

export interface Prerequisite {
  kind: string;
  name: string;
  /** The field that names it, below the pod's spec. */
  path: string;
}

export interface LateProvider {
  object: KubeObject;
  step: Step;
}

type Reference = { name?: string; optional?: boolean } | undefined;
type SecretMaker = KubeObject<{ secretName?: string; target?: { name?: string } }>;

/** Kinds whose controller makes a Secret, and the name that it gets. */
const SECRET_MAKERS = new Map<string, (maker: SecretMaker) => string | undefined>([
  ['Certificate.cert-manager.io', ({ spec }) => spec?.secretName],
  ['ExternalSecret.external-secrets.io', ({ spec, metadata }) => spec?.target?.name ?? metadata.name],
  ['SealedSecret.bitnami.com', ({ metadata }) => metadata.name],
]);

function required(kind: string, reference: Reference, path: string): Prerequisite[] {
  return reference?.name && reference.optional !== true ? [{ kind, name: reference.name, path }] : [];
}

function ofContainer({ env, envFrom }: V1Container, path: string): Prerequisite[] {
  return [
    ...(envFrom ?? []).flatMap(({ configMapRef, secretRef }, index) => [
      ...required('ConfigMap', configMapRef, `${path}.envFrom[${index}]`),
      ...required('Secret', secretRef, `${path}.envFrom[${index}]`),
    ]),
    ...(env ?? []).flatMap(({ valueFrom }, index) => [
      ...required('ConfigMap', valueFrom?.configMapKeyRef, `${path}.env[${index}]`),
      ...required('Secret', valueFrom?.secretKeyRef, `${path}.env[${index}]`),
    ]),
  ];
}

export function serviceAccountOf(pod: V1PodSpec): string {
  return pod.serviceAccountName || pod.serviceAccount || 'default';
}

/** Each object once. Optional references and the `default` ServiceAccount hold no pod back. */
export function prerequisitesOf(pod: V1PodSpec): Prerequisite[] {
  const account = serviceAccountOf(pod);
  const all = [
    ...required('ServiceAccount', { name: account, optional: account === 'default' }, 'serviceAccountName'),
    ...(pod.volumes ?? []).flatMap(({ configMap, secret, projected, persistentVolumeClaim }, index) => {
      const path = `volumes[${index}]`;
      const sources = [
        { configMap, secret: { name: secret?.secretName, optional: secret?.optional } },
        ...(projected?.sources ?? []),
      ];
      return [
        ...sources.flatMap((source) => required('ConfigMap', source.configMap, path)),
        ...sources.flatMap((source) => required('Secret', source.secret, path)),
        ...required('PersistentVolumeClaim', { name: persistentVolumeClaim?.claimName }, path),
      ];
    }),
    ...(pod.initContainers ?? []).flatMap((container, index) =>
      ofContainer(container, `initContainers[${index}]`),
    ),
    ...(pod.containers ?? []).flatMap((container, index) => ofContainer(container, `containers[${index}]`)),
    ...(pod.imagePullSecrets ?? []).flatMap((secret, index) =>
      required('Secret', secret, `imagePullSecrets[${index}]`),
    ),
  ];
  const seen = new Set<string>();
  return all.filter(({ kind, name }) => !seen.has(`${kind}/${name}`) && seen.add(`${kind}/${name}`));
}

/** A chart may render an object twice, as a hook and as an ordinary object, so this keeps every copy. */
const providersIn = memoized((batch: ObjectSet) =>
  groupBy(batch.objects, (object) => {
    const { name, namespace } = object.metadata;
    const secret = SECRET_MAKERS.get(`${object.kind}.${groupOf(object.apiVersion)}`)?.(object as SecretMaker);
    return `${namespace} ${secret === undefined ? `${object.kind} ${name}` : `Secret ${secret}`}`;
  }),
);

/** The object of the batch that first provides something, if that is only after `step`. */
export function lateProvider(
  batch: ObjectSet,
  { kind, name, namespace }: { kind: string; name: string; namespace?: string },
  step: Step,
): LateProvider | undefined {
  let first: LateProvider | undefined;
  for (const object of providersIn(batch).get(`${namespace} ${kind} ${name}`) ?? []) {
    const applied = firstStepOf(object);
    if (applied && (!first || isAfter(first.step, applied))) first = { object, step: applied };
  }
  return first && isAfter(first.step, step) ? first : undefined;
}
