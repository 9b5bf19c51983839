// An Istio subset that is defined, and whose labels none of the Service's pods has.
import type { Fault } from '../../engine/finding.ts';
import type { Context } from '../../engine/rule.ts';
import { labelledServices } from '../../facts/services.ts';
import { Unknown } from '../../facts/source.ts';
import { named, quoted } from '../../graph/references/edits.ts';
import type { Lack } from '../../graph/references/lacking-parts.ts';
import { formatPath } from '../../kube/field-path.ts';
import { nameOf, own } from '../../kube/object.ts';
import type { HostRule } from '../../graph/references/istio-hosts.ts';
import { correctionOf } from '../../graph/typos.ts';
import { selected } from '../../graph/selection/candidates.ts';
import { MOST_SELECTED, otherPods, podSelector } from '../../graph/selection/pods.ts';
import { poolFor, selectionOf } from '../../graph/selection/selection.ts';

/**
 * Pods of another version may run in another cluster of the mesh, so only two things count: a label that none of
 * the pods has at all, and a value that is a typo away from theirs.
 */
export function emptySubsetFault(
  { reference, part }: Lack,
  rules: readonly HostRule[],
  context: Context,
): Fault | undefined {
  const { facts } = context;
  const [definition, second] = rules.flatMap((rule) =>
    (rule.spec?.subsets ?? []).flatMap(({ name, labels }) => (name === part.value ? { rule, labels } : [])),
  );
  const service = facts.attempt(
    () => reference.name && facts.get(labelledServices, reference.name, reference.namespace),
  );
  const selection = service && !(service instanceof Unknown) && selectionOf(service);
  if (!definition || second || !selection) return undefined;

  const pool = poolFor(context, selection);
  const pods = selected(pool, selection.selector, MOST_SELECTED);
  const [pod] = pods;
  if (!pod || pool.unknown) return undefined;
  for (const [key, value] of Object.entries(
    podSelector({ matchLabels: definition.labels }).matchLabels ?? {},
  )) {
    const held = pods.flatMap(({ labels }) => own(labels, key) ?? []);
    const meant = correctionOf(value, held);
    if (held.includes(value) || (held.length > 0 && !meant)) continue;
    const matchLabels = { ...selection.selector.matchLabels, [key]: value };
    const others = otherPods(context, selection.places, { matchLabels });
    if (others.found.length > 0 || others.pool.unknown) continue;
    const subset = `the subset ${quoted(part.value)} of ${nameOf(definition.rule)}`;
    return {
      path: formatPath(part.path),
      message: `no pod of ${named(reference)} has the label ${key}=${value} that ${subset} selects, so ${reference.row.consequence}`,
      fix: meant
        ? `in ${subset}, set the label ${key}: ${quoted(meant)}`
        : [
            `in spec.template.metadata.labels of ${nameOf(pod.object)}, set ${key}: ${quoted(value)}`,
            'or deploy the pods that the subset is for',
          ],
      certainty: 'likely',
      secondLook: !meant,
    };
  }
  return undefined;
}
