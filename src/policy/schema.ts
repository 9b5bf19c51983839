import * as z from 'zod';
import { ACTIONS } from '../engine/finding.ts';
import { choice, flag, labels, listOf, text, wholeNumber } from '../engine/option-types.ts';
import type { Rule } from '../engine/rule.ts';
import { parseRelease } from '../kube/release.ts';
import { RULES } from '../rules/index.ts';
import { printableLine } from '../text/printable.ts';

const names = (description: string): z.ZodOptional<z.ZodType<string[]>> =>
  listOf(text(), 1).optional().describe(description);

const labelSelector = z.strictObject({
  matchLabels: labels().optional(),
  matchExpressions: z
    .array(
      z
        .strictObject({
          key: text(),
          operator: choice(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: listOf(text(z.string())).optional(),
        })
        .refine(({ operator, values = [] }) => operator.endsWith('In') === values.length > 0, {
          error: 'In and NotIn need values; Exists and DoesNotExist take none',
        }),
    )
    .optional(),
});

const override = z
  .strictObject({
    action: choice(ACTIONS),
    namespaces: names('Names or globs.'),
    namespaceSelector: labelSelector.optional().describe("Selects by the namespace's labels."),
  })
  .refine(({ namespaces, namespaceSelector }) => namespaces ?? namespaceSelector, {
    error: 'needs namespaces or a namespaceSelector',
  });

/** What every rule takes, beside its own options. */
export const COMMON_SETTINGS = {
  action: choice(ACTIONS).optional().describe('What a finding leads to.'),
  overrides: z.array(override).default([]).describe('Other actions in some namespaces. The last match wins.'),
  ratchet: flag().optional().describe('On an update, only warn of a fault that the object already had.'),
  denyPods: flag().default(false).describe('Also deny Pods that a controller creates.'),
  helpUrl: z
    .url({ protocol: /^https?$/ })
    .transform(printableLine)
    .optional()
    .describe("The team's own page, shown with each finding."),
};

export type CommonSettings = z.output<z.ZodObject<typeof COMMON_SETTINGS>>;

export function settingsSchema(rule: Rule): z.ZodType<CommonSettings> {
  return z.strictObject({ ...rule.options?.shape, ...COMMON_SETTINGS });
}

const exception = z.strictObject({
  rule: listOf(text(), 1).describe('A rule id, several, or "*" for all.'),
  reason: text(z.string().trim().min(1))
    .transform((reason) => printableLine(reason.replaceAll(/\s+/g, ' ')))
    .describe('Why the exception exists. Shown wherever it applies.'),
  expires: text(z.string())
    .pipe(z.iso.date({ error: 'must be a date such as 2027-03-31' }))
    .optional()
    .describe('The last day on which it holds, in UTC.'),
  namespaces: names('Names or globs.'),
  kinds: names('Kinds, such as Deployment.'),
  names: names('Object names or globs.'),
  labels: labels().optional().describe('Labels that the object must have.'),
  users: names('User names or globs. Known only at admission.'),
  groups: names('Group names or globs. Known only at admission.'),
});

export const policySchema = z.strictObject({
  version: wholeNumber()
    .refine((version) => version === 1, { error: 'this release of Toerail reads version 1' })
    .default(1)
    .describe('The version of the policy format.'),
  targetVersion: text()
    .refine((version) => parseRelease(version) !== undefined, {
      error: 'must be a Kubernetes version such as 1.30',
    })
    .optional()
    .describe("The Kubernetes release to be ready for. Default: the cluster's next one."),
  ratchet: flag().default(true).describe('On an update, only warn of a fault that the object already had.'),
  argocdUsers: listOf(text())
    .default([])
    .describe('Further user names or globs under which Argo CD applies objects.'),
  rules: z
    .strictObject(Object.fromEntries(RULES.map((rule) => [rule.id, settingsSchema(rule).prefault({})])))
    .prefault({})
    .describe('An action, or settings, for each rule.'),
  exceptions: z.array(exception).default([]).describe('Findings that are recorded but not enforced.'),
});
