import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import type { Place } from '../../model/pod/violation.ts';
import type { Fault } from '../../engine/finding.ts';
import { stepsOf } from '../../engine/fix.ts';
import { listOf, text } from '../../engine/option-types.ts';
import { type Context, defineRule } from '../../engine/rule.ts';
import type { ImageContents } from '../../facts/inquiries.ts';
import { Unknown } from '../../facts/source.ts';
import { inSource } from '../../graph/references/sources.ts';
import { formatPath } from '../../kube/field-path.ts';
import { type ImageReference, imageReferenceOf } from '../../kube/image-reference.ts';
import { effectivePod, specPath } from '../../model/pod/effective-pod.ts';
import { isIdle, POD_MAKERS, podToCome } from '../../model/pod/makers.ts';
import { matchesAnyGlob } from '../../util/glob.ts';
import { lackOfCredentials, missingFault, PULL_NEEDS } from './pulls.ts';
import { START_CHECKS, START_NEEDS } from './starts.ts';

const options = z.strictObject({
  authoritative: listOf(text())
    .default([])
    .describe(
      'Globs of the hosts that nodes reach with no mirror and no preloaded image. A missing tag there is certain.',
    ),
  nodeCredentials: listOf(text())
    .default(['*.dkr.ecr.*.amazonaws.com', 'gcr.io', '*.gcr.io', '*.pkg.dev', '*.azurecr.io'])
    .describe(
      'Globs of the hosts for which nodes have credentials of their own, so that pods need no pull secret.',
    ),
});

type Options = z.infer<typeof options>;

export const badImage = defineRule({
  id: 'bad-image',
  defaultAction: 'warn',
  summary: 'An image that cannot be pulled or started',
  explanation: `The rule asks the image's registry. It is off until you name hosts, with \`--registries\` or the chart value
\`registries.hosts\`, and it connects to no other registry. It reports:

- a missing tag or repository, with the nearest tag
- a private image, if the pod has no pull secret for its host
- no build for any node that could take the pod
- a root or named user under \`runAsNonRoot\`
- nothing to run
- a \`VOLUME\` of the image that hides part of a claim

Nodes may have mirrors, their own credentials or the image already, so findings are \`likely\`. A registry that is down
or throttling makes the check undecided. The server looks only at new or changed containers, and waits half a second at
most: a later answer becomes an Event. To see that a tag exists costs no pull on Docker Hub. The last four checks read the
image's manifest, which does, once for each digest.`,
  options,
  targets: POD_MAKERS,
  oncePerWorkload: true,
  predictsPods: true,
  needs: [...PULL_NEEDS, ...START_NEEDS],
  *check(context) {
    const { write, object, inquiries, facts, versions } = context;
    const pod = inquiries.images && !isIdle(object) && podToCome(write, versions.cluster);
    if (!pod) return;
    const old = write.oldObject && effectivePod(write.oldObject);
    for (const container of pod.containers) {
      const isAsBefore = old?.containers.some(({ spec }) => isDeepStrictEqual(spec, container.spec));
      if (isAsBefore && isDeepStrictEqual(old?.spec.securityContext, pod.spec.securityContext)) continue;
      if (container.spec.imagePullPolicy === 'Never') continue;
      yield* [facts.attempt(() => [...faultsOf({ pod, container }, context)])].flat();
    }
  },
});

function* faultsOf(place: Required<Place>, context: Context<Options>): Iterable<Fault> {
  const {
    facts,
    inquiries,
    options: { authoritative, nodeCredentials },
  } = context;
  const { pod, container } = place;
  const { image = '' } = container.spec;
  const status = facts.known(inquiries.images?.status(image));
  if (!status) return;
  const { host } = imageReferenceOf(image) as ImageReference;
  const path = specPath(pod, container, 'image');
  const faultOf = (kind: string, { message, fix }: Pick<Fault, 'message' | 'fix'>): Fault => ({
    path: formatPath(path),
    message,
    fix: inSource(context, stepsOf(fix)),
    certainty: kind === 'missing' && matchesAnyGlob(authoritative, host) ? 'certain' : 'likely',
    identity: `${kind} ${image}`,
  });

  if (status.is === 'missing') return yield faultOf('missing', missingFault({ image, path }, status.tags));
  const isPrivate = (status.is === 'refused' || status.isPrivate) && !matchesAnyGlob(nodeCredentials, host);
  const lack = isPrivate ? facts.attempt(() => lackOfCredentials(pod, host, context)) : undefined;
  if (typeof lack === 'string')
    return yield faultOf('private', {
      message: `the image is private${status.is === 'refused' ? ' or does not exist' : ''}, and ${lack}, so it cannot be pulled unless nodes have credentials`,
      fix: `name a Secret of type kubernetes.io/dockerconfigjson for ${host} in ${formatPath(specPath(pod, undefined, 'imagePullSecrets'))}`,
    });
  if (status.is === 'refused')
    throw new Unknown('withheld', `Toerail has no credentials that ${host} accepts for the image`);

  const contents = (): ImageContents | undefined => facts.known(inquiries.images?.contents(image));
  const problems = Object.entries(START_CHECKS).flatMap(([kind, check]) => {
    const problem = check(place, contents, context);
    return problem ? faultOf(kind, problem) : [];
  });
  if (problems.length === 0 && lack) throw lack;
  yield* problems;
}
