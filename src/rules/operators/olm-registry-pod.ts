// operator-sdk up to v1.26.0 starts its registry pod by making /database, which opm may not since v1.23.2.
import type { Fault } from '../../engine/finding.ts';
import type { KubeObject } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';

const OPM_IMAGE = /(?:^|\/)operator-framework\/opm(?::([\w.-]+))?$/;
const MAKES_DATABASE = /\bmkdir\s+(?:-p\s+)?\/database(?![\w.-])/;

/** False for a digest, a custom image or an unusual tag, which say nothing of their user. */
function runsAsNonRoot(image = ''): boolean {
  const match = OPM_IMAGE.exec(image);
  if (!match) return false;
  const [, tag = 'latest'] = match;
  if (tag === 'latest') return true;
  // A tag without its last numbers follows the newest such release.
  const [, major, minor = Infinity, patch = Infinity] =
    /^v(\d+)(?:\.(\d+))?(?:\.(\d+))?(?:-|$)/.exec(tag) ?? [];
  return major !== undefined && (Number(major) - 1 || Number(minor) - 23 || Number(patch) - 2) >= 0;
}

export function* registryPodFaults(pod: KubeObject): Iterable<Fault> {
  const spec = podTemplateOf(pod)?.spec;
  for (const [index, container] of (spec?.containers ?? []).entries()) {
    if (!runsAsNonRoot(container.image)) continue;
    const { command, args, securityContext, volumeMounts } = container;
    if (!MAKES_DATABASE.test([...(command ?? []), ...(args ?? [])].join(' '))) continue;
    if ((securityContext?.runAsUser ?? spec?.securityContext?.runAsUser) === 0) continue;
    if (volumeMounts?.some(({ mountPath }) => /^\/database\/?$/.test(mountPath))) continue;
    yield {
      path: `spec.containers[${index}].image`,
      message: `${container.image} does not run as root, so container ${container.name} will fail to create /database: permission denied`,
      fix: 'use operator-sdk v1.26.1 or later, or pass --index-image quay.io/operator-framework/opm:v1.23.1',
    };
  }
}
