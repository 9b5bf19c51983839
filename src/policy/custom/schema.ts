import * as z from 'zod';
import { choice, labels, listOf, text } from '../../engine/option-types.ts';
import { isRecord } from '../../kube/object.ts';
import { typeNamed } from '../kinds.ts';
import { COMMON_SETTINGS, labelSelector, names, sentence } from '../schema.ts';

const kind = z
  .preprocess(
    (value) => (typeof value === 'string' ? { kind: value } : value),
    z.strictObject({
      kind: z.string().describe('Deployment, or with its group: Certificate.cert-manager.io.'),
      resource: z
        .string()
        .regex(/^[a-z0-9-]+$/, 'must be a plural in lower case')
        .optional()
        .describe('The plural, where it is irregular.'),
    }),
  )
  .transform(({ kind: name, resource }, context) => {
    const type = typeNamed(name);
    if (typeof type !== 'string') return { ...type, resource: resource ?? type.resource };
    context.addIssue(type);
    return z.NEVER;
  })
  .meta({ shortForm: 'kind' });

const manifest = z.union([z.string(), z.record(z.string(), z.unknown())], {
  error: 'must be a manifest, as a map or as text',
});

const example = z
  .preprocess(
    (value) => (isRecord(value) && !('kind' in value) ? value : { object: value }),
    z.strictObject({
      object: manifest.describe('The manifest.'),
      oldObject: manifest.optional().describe('Makes the example an update of this manifest.'),
      namespaceLabels: labels().optional().describe("The labels of the object's namespace."),
      user: text().optional().describe('Who sends it.'),
      groups: names("That user's groups."),
    }),
  )
  .meta({ shortForm: 'object' });

export type Example = z.output<typeof example>;

export const definitionSchema = z.strictObject({
  match: z
    .strictObject({
      kinds: listOf(kind, 1).describe('The kinds that it judges.'),
      operations: listOf(choice(['CREATE', 'UPDATE', 'DELETE']), 1)
        .optional()
        .describe('Default: CREATE and UPDATE. Files and scans count as CREATE.'),
      namespaces: names('Names or globs. Default: all.'),
      objectSelector: labelSelector.optional().describe("Selects by the object's labels."),
    })
    .describe('What the rule judges.'),
  expression: text(z.string().trim().min(1).max(4096)).describe(
    'CEL that is true for an object that passes.',
  ),
  message: sentence().describe('What will go wrong.'),
  fix: text(z.string().trim().min(1).max(4096)).describe('What to do about it.'),
  path: text().optional().describe('The field to blame. Default: the last that the expression names.'),
  ...COMMON_SETTINGS,
  examples: z
    .strictObject({
      passing: listOf(example).optional().describe('Objects for which the expression must be true.'),
      failing: listOf(example).optional().describe('Objects for which the expression must be false.'),
    })
    .optional()
    .describe('Run whenever the policy is read; the policy is refused if one gives another verdict.'),
});

export type Definition = z.output<typeof definitionSchema>;
