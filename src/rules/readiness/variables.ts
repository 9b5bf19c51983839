// Values that the kubelet works out for a container, from the rest of its pod.
import type { V1ResourceFieldSelector, V1VolumeProjection } from '@kubernetes/client-node';
import type { Fault } from '../../engine/finding.ts';
import type { Step } from '../../engine/fix.ts';
import { formatPath, type PathSegments } from '../../kube/field-path.ts';
import {
  type EffectivePod,
  type PodContainer,
  type PodVolume,
  specPath,
} from '../../model/pod/effective-pod.ts';
import { nameOfPlace } from '../../model/pod/violation.ts';
import { bestGuessFor } from '../../graph/typos.ts';

/** What every mesh calls the container that it injects. */
const INJECTED_CONTAINER = /-proxy$/;

/** The kubelet sets such a variable for each Service of the namespace. */
export function isServiceVariable(name: string): boolean {
  return /_SERVICE_(HOST|PORT)|_PORT(_\d+_|$)/.test(name);
}

export function checkSubPaths(pod: EffectivePod, container: PodContainer, found: Fault[]): void {
  const { env, envFrom, volumeMounts } = container.spec;
  volumeMounts?.forEach(({ subPathExpr }, index) => {
    if (!subPathExpr) return;
    const path = specPath(pod, container, 'volumeMounts', index);
    const fault = (problem: string, fix: Step, unless = ''): Fault => ({
      path: formatPath([...path, 'subPathExpr']),
      message: `${nameOfPlace({ container })} ${problem} for its subPathExpr, so the kubelet will refuse to start it${unless}`,
      fix,
      certainty: unless ? 'likely' : 'certain',
    });
    for (const [, name] of subPathExpr.matchAll(/\$\$|\$\(([^)]*)\)/g)) {
      if (!name) continue;
      // The last of a name wins, also over envFrom.
      const last = env?.findLastIndex((variable) => variable.name === name) ?? -1;
      const variable = env?.[last];
      if (variable) {
        if (variable.value || variable.valueFrom) continue;
        const place = formatPath(specPath(pod, container, 'env', last));
        found.push(fault(`has an empty variable ${name}`, `give ${place} a value`));
      } else if (!envFrom?.length && !isServiceVariable(name)) {
        const meant = bestGuessFor(name, env?.map((other) => other.name) ?? []);
        const fix = meant
          ? { in: path, set: { subPathExpr: subPathExpr.split(`$(${name})`).join(`$(${meant})`) } }
          : `add ${name} to ${formatPath(specPath(pod, container, 'env'))}`;
        found.push(fault(`has no variable ${name}`, fix, ' unless a webhook adds one'));
      }
    }
  });
}

export function checkResourceVariables(pod: EffectivePod, container: PodContainer, found: Fault[]): void {
  container.spec.env?.forEach(({ name, value, valueFrom }, index) => {
    const wanted = value ? undefined : lackedContainer(pod, valueFrom?.resourceFieldRef);
    if (!wanted) return;
    const reader = `the variable ${name} of ${nameOfPlace({ container })}`;
    found.push(
      lackedContainerFault(pod, reader, wanted, specPath(pod, container, 'env', index, 'valueFrom')),
    );
  });
}

export function checkResourceFiles(pod: EffectivePod, { spec, index }: PodVolume, found: Fault[]): void {
  const check = ({ downwardAPI }: V1VolumeProjection, ...within: PathSegments): void =>
    downwardAPI?.items?.forEach((item, at) => {
      const wanted = lackedContainer(pod, item.resourceFieldRef);
      if (!wanted) return;
      const path = specPath(pod, undefined, 'volumes', index, ...within, 'downwardAPI', 'items', at);
      found.push(lackedContainerFault(pod, `the file ${item.path} of volume "${spec.name}"`, wanted, path));
    });
  check(spec);
  spec.projected?.sources?.forEach((source, at) => check(source, 'projected', 'sources', at));
}

function lackedContainer(
  pod: EffectivePod,
  selector: V1ResourceFieldSelector | undefined,
): string | undefined {
  const wanted = selector?.containerName;
  if (!wanted || INJECTED_CONTAINER.test(wanted)) return undefined;
  return pod.containers.some(({ spec }) => spec.name === wanted) ? undefined : wanted;
}

function lackedContainerFault(
  pod: EffectivePod,
  reader: string,
  wanted: string,
  parent: PathSegments,
): Fault {
  const names = pod.containers.map(({ spec }) => spec.name);
  const path = [...parent, 'resourceFieldRef'];
  return {
    path: formatPath([...path, 'containerName']),
    message: `${reader} reads the resources of a container "${wanted}", which the pod lacks, so it will not start unless a webhook adds one`,
    fix: { in: path, set: { containerName: bestGuessFor(wanted, names) ?? names.at(-1) } },
    certainty: 'likely',
  };
}
