// Whether a container can start from an image that is there.
import type { Place } from '../../model/pod/violation.ts';
import type { Fault } from '../../engine/finding.ts';
import { setField } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import type { Need } from '../../facts/fact.ts';
import type { ImageContents } from '../../facts/inquiries.ts';
import { nodes } from '../../facts/nodes.ts';
import { formatPath } from '../../kube/field-path.ts';
import { isForWindows, OS_LABEL, specPath } from '../../model/pod/effective-pod.ts';
import { IMAGE_MUST_RUN_AS_USER, NON_ROOT_USER, passesAsNonRoot } from '../../model/pod/non-root.ts';
import { constraintsOf, isEligible, labelOf } from '../../model/scheduling/constraints.ts';
import { eitherOf, someOf } from '../../util/phrases.ts';

export const START_NEEDS: readonly Need[] = [nodes];

type Problem = Pick<Fault, 'message' | 'fix'>;

/** `contents` costs a pull, so each check calls it only once it has something to hold against it. */
type Check = (
  place: Required<Place>,
  contents: () => ImageContents | undefined,
  context: Context,
) => Problem | undefined;

const wrongPlatform: Check = ({ pod }, contents, { facts }) => {
  const constraints = constraintsOf(pod);
  const eligible = (facts.ifKnown(() => facts.list(nodes)) ?? []).filter((node) =>
    isEligible(constraints, node),
  );
  const offered = new Set(
    eligible.map((node) => `${labelOf(node, OS_LABEL)}/${labelOf(node, 'kubernetes.io/arch')}`),
  );
  const built =
    offered.size > 0 && ![...offered].join().includes('undefined') ? contents()?.platforms : undefined;
  if (!built || built.some((platform) => offered.has(platform))) return undefined;
  return {
    message: `the image is built only for ${someOf(built)}, and every node that could take the pod is ${eitherOf([...offered])}, so it will not start`,
    fix: `build and push the image for ${[...offered].join(',')}`,
  };
};

const refusedUser: Check = ({ pod, container }, contents) => {
  const [own, ofPod] = [container.spec.securityContext, pod.spec.securityContext];
  const runAsNonRoot = own?.runAsNonRoot ?? ofPod?.runAsNonRoot;
  const runAsUser = own?.runAsUser ?? ofPod?.runAsUser;
  const user =
    runAsNonRoot && typeof runAsUser !== 'number' && !isForWindows(pod) ? contents()?.user : undefined;
  if (user === undefined || passesAsNonRoot(user)) return undefined;
  const [name = ''] = user.split(':');
  const isRoot = ['', '0', 'root'].includes(name);
  return {
    message: `the image runs as ${isRoot ? 'root' : `"${name}", which is no number`}, so under runAsNonRoot the kubelet will refuse to start it`,
    fix: [
      { in: specPath(pod, container, 'securityContext'), set: { runAsUser: NON_ROOT_USER } },
      isRoot ? IMAGE_MUST_RUN_AS_USER : `# Better still, use the number that "${name}" has in the image`,
    ],
  };
};

const nothingToRun: Check = ({ pod, container }, contents) => {
  const { command, args: [first] = [] } = container.spec;
  // With no entrypoint, the first argument is the program.
  const image = command?.length || (first && !first.startsWith('-')) ? undefined : contents();
  if (!image || image.hasEntrypoint || (image.hasCommand && !first)) return undefined;
  return {
    message: first
      ? 'the image has no entrypoint, and the first of args is a flag, so there is no program to start'
      : 'neither the image nor the container has a command, so there is no program to start',
    fix: `name the program in ${formatPath(specPath(pod, container, 'command'))}`,
  };
};

/** The runtime mounts a volume of its own at each of an image's `VOLUME`s that the pod leaves alone. */
const hiddenClaim: Check = ({ pod, container }, contents) => {
  const plain = (path: string): string => path.replace(/\/+$/, '');
  const mounts = container.spec.volumeMounts ?? [];
  for (const [index, { name, mountPath = '' }] of mounts.entries()) {
    if (!pod.volumes.some(({ spec, type }) => spec.name === name && type === 'persistentVolumeClaim'))
      continue;
    const inner = contents()
      ?.volumes.map(plain)
      .find(
        (path) =>
          path.startsWith(`${plain(mountPath)}/`) &&
          !mounts.some((mount) => plain(mount.mountPath ?? '') === path),
      );
    if (!inner) continue;
    return {
      message: `the image declares the VOLUME ${inner}, which hides that part of the claim at ${mountPath}, so what is written there is lost with the container`,
      fix: [
        'copy out what the running pods hold there',
        setField(specPath(pod, container, 'volumeMounts', index, 'mountPath'), inner),
      ],
    };
  }
  return undefined;
};

export const START_CHECKS = { wrongPlatform, refusedUser, nothingToRun, hiddenClaim };
