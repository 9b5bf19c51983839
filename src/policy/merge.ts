import { Policy } from '../engine/policy.ts';
import { isRecord, own } from '../kube/object.ts';
import { parseRelease } from '../kube/release.ts';
import { RULES } from '../rules/index.ts';
import type { PolicyDocument } from './document.ts';
import { type CommonSettings, policySchema } from './schema.ts';

const ARGOCD_USERS = [
  'system:serviceaccount:*:*argocd-application-controller',
  'system:serviceaccount:*:argocd-manager',
];

/** Maps merge by key, lists add up, and of two plain values the later one wins. */
function mergeValues(earlier: unknown, later: unknown): unknown {
  if (earlier === undefined || later === undefined) return later ?? earlier;
  if (Array.isArray(earlier) || Array.isArray(later)) return [earlier, later].flat();
  if (!isRecord(earlier) || !isRecord(later)) return later;
  const keys = new Set([...Object.keys(earlier), ...Object.keys(later)]);
  return Object.fromEntries([...keys].map((key) => [key, mergeValues(own(earlier, key), own(later, key))]));
}

/** Merges documents in the order given, over the defaults. */
export function mergePolicies(documents: readonly PolicyDocument[]): Policy {
  const merged = policySchema.parse(documents.map(({ settings }) => settings).reduce(mergeValues, {}));
  const rules = RULES.map((rule) => {
    const { action, overrides, ratchet, denyPods, helpUrl, ...options } = merged.rules[
      rule.id
    ] as CommonSettings;
    return {
      rule,
      action: action ?? rule.defaultAction,
      overrides,
      exceptions: merged.exceptions.filter(({ rule: ids }) => ids.includes(rule.id) || ids.includes('*')),
      ratchet: ratchet ?? merged.ratchet,
      denyPods,
      helpUrl,
      options,
    };
  });
  const target = merged.targetVersion === undefined ? undefined : parseRelease(merged.targetVersion);
  return new Policy(rules, [...ARGOCD_USERS, ...merged.argocdUsers], target);
}
