// What a policy asks for and the installed chart cannot give. Each warning names the chart value to set.
import { type ConfiguredRule, isEnabled } from '../engine/policy.ts';
import { DEFAULT_OPERATIONS, type Target } from '../engine/rule.ts';
import type { FactSource } from '../facts/source.ts';
import { intercepts, type Webhook } from '../facts/webhooks.ts';
import { isRecord } from '../kube/object.ts';
import { printableLine } from '../text/printable.ts';
import type { PolicyDocument } from './document.ts';
import { mergePolicies } from './merge.ts';

export interface Installed {
  /** Those of Toerail's own configurations. With none, nothing is said of webhook rules. */
  webhooks: readonly Webhook[];
  source: FactSource;
  /** Who Toerail is to the API server. Without a user, nothing is said of RBAC. */
  user?: string;
  groups?: readonly string[];
  /** The policies in force, which may include an older version of the one being applied. */
  documents?: readonly PolicyDocument[];
}

/** Single lines, for the person who applies `document`. */
export async function policyWarnings(document: PolicyDocument, installed: Installed): Promise<string[]> {
  const named = isRecord(document.settings.rules) ? document.settings.rules : {};
  return mergePolicies([document])
    .rules.filter((configured) => Object.hasOwn(named, configured.rule.id) && isEnabled(configured))
    .flatMap((configured) => webhookGaps(configured, installed.webhooks))
    .map(printableLine);
}

function webhookGaps({ rule }: ConfiguredRule, webhooks: readonly Webhook[]): string[] {
  if (webhooks.length === 0) return [];
  const at = (path: string): Webhook[] =>
    webhooks.filter((hook) => hook.clientConfig?.service?.path === path);
  if (rule.id === 'write-storm') {
    return at('/observe').length > 0
      ? []
      : ['write-storm sees no writes: set the chart value writeStorm.enabled=true'];
  }
  const isSent = (target: Target): boolean =>
    (target.operations ?? DEFAULT_OPERATIONS).every((operation) =>
      at('/validate').some((webhook) => intercepts(webhook, operation, target)),
    );
  return rule.targets
    .filter((target) => target.webhook !== 'none' && !isSent(target))
    .map(
      ({ resource }) => `${rule.id} is not sent ${resource}: add them to the chart value webhook.extraRules`,
    );
}
