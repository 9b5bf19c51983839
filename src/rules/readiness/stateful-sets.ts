// What the API server checks in a StatefulSet's pods, and not in the StatefulSet.
import { hasPassedApiServer } from '../../delivery/write.ts';
import type { Fault } from '../../engine/finding.ts';
import { nested } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import { formatPath } from '../../kube/field-path.ts';
import { portName } from '../../kube/name-forms.ts';
import { type KubeObject, own } from '../../kube/object.ts';
import { exceeds } from '../../model/pod/amounts.ts';
import { type EffectivePod, type PodContainer, specPath } from '../../model/pod/effective-pod.ts';
import { validatesStatefulSets } from '../../model/pod/makers.ts';
import { nameOfPlace } from '../../model/pod/violation.ts';
import { bestGuessFor } from '../../graph/typos.ts';
import { claimTemplatesOf } from '../../model/resources/claim-templates.ts';
import { settingAmounts } from '../../model/resources/fixes.ts';

/** A label holds 63 characters, and that of a pod's revision adds a dash and a hash of up to 10 to the name. */
const LONGEST_NAME = 52;
/** The hash is a 32-bit number in decimal, so now and then it is a digit or two shorter. */
const LONGEST_LUCKY_NAME = 54;

export function isPortName(name: string): boolean {
  return portName(name) === undefined;
}

export function checkStatefulSet(
  { write, object, versions }: Context,
  pod: EffectivePod,
  found: Fault[],
): void {
  checkName(object.metadata.name ?? '', found);
  // One that is stored may be older than the release.
  const isValidated = validatesStatefulSets(versions.cluster) && !hasPassedApiServer(write);
  checkClaimTemplates(object, pod, found);
  for (const container of pod.containers) {
    if (isValidated) continue;
    checkMounts(pod, container, found);
    checkMountPaths(pod, container, found);
    checkPortNames(pod, container, found);
    checkRequests(pod, container, found);
  }
}

function checkName(name: string, found: Fault[]): void {
  if (name.length <= LONGEST_NAME) return;
  const isSure = name.length > LONGEST_LUCKY_NAME;
  found.push({
    path: 'metadata.name',
    message:
      `the name has ${name.length} characters, and with a revision's hash it must fit a label of 63, ` +
      `so ${isSure ? 'no pod will be created' : 'some revisions will get no pods'}`,
    fix: { in: ['metadata'], set: { name: name.slice(0, LONGEST_NAME).replace(/[-.]+$/, '') } },
    certainty: isSure ? 'certain' : 'likely',
  });
}

function checkMounts(pod: EffectivePod, container: PodContainer, found: Fault[]): void {
  container.spec.volumeMounts?.forEach(({ name }, index) => {
    if (pod.volumes.some(({ spec, origin }) => spec.name === name && origin !== 'token')) return;
    const volumes = pod.volumes.filter(({ origin }) => origin !== 'token').map(({ spec }) => spec.name);
    const path = specPath(pod, container, 'volumeMounts', index);
    const meant = name ? bestGuessFor(name, volumes) : undefined;
    const otherwise = name
      ? `remove ${name} from ${formatPath(path.slice(0, -1))}`
      : `give ${formatPath(path)} the name of a volume`;
    found.push({
      path: formatPath([...path, 'name']),
      message: `${nameOfPlace({ container })} mounts "${name ?? ''}", which is neither a volume nor a claim template, so no pod will be created unless a webhook adds it`,
      fix: meant ? { in: path, set: { name: meant } } : otherwise,
      certainty: 'likely',
    });
  });
}

function checkMountPaths(pod: EffectivePod, container: PodContainer, found: Fault[]): void {
  container.spec.volumeMounts?.forEach(({ mountPath }, index, mounts) => {
    if (!mountPath || mounts.findIndex((other) => other.mountPath === mountPath) === index) return;
    const path = formatPath(specPath(pod, container, 'volumeMounts', index, 'mountPath'));
    found.push({
      path,
      message: `${nameOfPlace({ container })} has two mounts at ${mountPath}, so no pod will be created`,
      fix: `set ${path} to another place, or drop one of the two`,
    });
  });
}

/** It only warns, as the controller makes no claim that is there already. */
function checkClaimTemplates(object: KubeObject, pod: EffectivePod, found: Fault[]): void {
  for (const { name, spec, path } of claimTemplatesOf(object, pod)) {
    const lacks = (what: string, field: string[], value: unknown): unknown =>
      found.push({
        path: formatPath([...path, ...field]),
        message: `the claim template "${name}" has no ${what}, so no claim can be made from it, and no pod that needs one`,
        fix: { in: path, set: nested(field, value) },
        certainty: 'likely',
      });
    if (!spec) continue;
    if (!spec.accessModes?.length) lacks('access mode', ['accessModes'], ['ReadWriteOnce']);
    if (!spec.resources?.requests?.storage) lacks('size', ['resources', 'requests', 'storage'], '1Gi');
  }
}

function checkPortNames(pod: EffectivePod, container: PodContainer, found: Fault[]): void {
  container.spec.ports?.forEach(({ name }, index) => {
    if (!name || isPortName(String(name))) return;
    const path = formatPath(specPath(pod, container, 'ports', index, 'name'));
    found.push({
      path,
      message: `${nameOfPlace({ container })} has a port "${name}", which is no valid name for one, so no pod will be created`,
      fix: `make ${path} up to 15 lower-case letters, digits and single dashes, also in the probes and Services that name it`,
    });
  });
}

function checkRequests(pod: EffectivePod, container: PodContainer, found: Fault[]): void {
  const { requests, limits } = container.spec.resources ?? {};
  for (const resource in limits) {
    const [request, limit] = [own(requests, resource), limits[resource]];
    // A limit whose unit is a mistake has its own finding.
    if (request === undefined || !exceeds(request, limit) || (resource !== 'cpu' && exceeds('1Mi', limit)))
      continue;
    found.push({
      path: formatPath(specPath(pod, container, 'resources', 'requests', resource)),
      message: `${nameOfPlace({ container })} requests ${request} of ${resource}, above its limit of ${limit}, so no pod will be created`,
      fix: settingAmounts(pod, container, [{ bound: 'limits', resource, amount: request }]),
    });
  }
}
