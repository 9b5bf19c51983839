import { namespaces } from '../facts/namespaces.ts';
import { Unknown } from '../facts/source.ts';
import { selects } from '../kube/selector.ts';
import { matchesAnyGlob } from '../text/glob.ts';
import type { Facts } from './facts.ts';
import { type Action, milder } from './finding.ts';
import type { ConfiguredRule } from './policy.ts';
import { policyNamespaceOf, type Subject } from './subject.ts';

/** The rule's action in the subject's namespace. Where the labels are unknown, the mildest it could be. */
export function actionFor(
  configured: ConfiguredRule,
  subject: Subject,
  facts: Facts,
): { action: Action; unknown?: Unknown } {
  const namespace = policyNamespaceOf(subject);
  let action = configured.action;
  let unknown: Unknown | undefined;
  if (namespace === undefined) return { action };

  for (const override of configured.overrides) {
    if (override.namespaces && !matchesAnyGlob(override.namespaces, namespace)) continue;
    if (override.namespaceSelector) {
      const found = facts.attempt(() =>
        subject.namespace === undefined
          ? namespaces.project(subject.object)
          : facts.get(namespaces, namespace),
      );
      if (found instanceof Unknown) {
        action = milder(action, override.action);
        unknown = new Unknown(`the action depends on the namespace's labels, and ${found.reason}`);
        continue;
      }
      if (!selects(override.namespaceSelector, found?.metadata.labels)) continue;
    }
    action = override.action;
    unknown = undefined;
  }
  return { action, unknown };
}
