import { isDeepStrictEqual } from 'node:util';
import { WHEN_STORED, type Write } from '../../delivery/write.ts';
import type { Fault } from '../../engine/finding.ts';
import { stepsOf } from '../../engine/fix.ts';
import { type Context, defineRule } from '../../engine/rule.ts';
import { crdOfKind, crds } from '../../facts/crds.ts';
import { CUSTOM_RESOURCES, typeDefinedBy } from '../../facts/custom-resources.ts';
import { Unknown } from '../../facts/source.ts';
import { wholeObjects } from '../../facts/whole-objects.ts';
import { inSource } from '../../graph/references/sources.ts';
import { asWritten } from '../../kube/decode.ts';
import { valueAt } from '../../kube/edits.ts';
import { formatPath, type PathSegments } from '../../kube/field-path.ts';
import { groupBy, withName } from '../../kube/indexing.ts';
import { subdomain } from '../../kube/name-forms.ts';
import { own, versionOf } from '../../kube/object.ts';
import { type Schema, schemaAt } from '../../kube/schema/schema.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { isBuiltInGroup } from '../../model/apis/kubernetes-apis.ts';
import { resourceFor } from '../../model/apis/resource-name.ts';
import { MUTATOR_NEEDS, mutatorOf } from '../../model/created-pod/mutators.ts';
import { podPath } from '../../model/pod/effective-pod.ts';
import { validatesStatefulSets } from '../../model/pod/makers.ts';
import { unless } from '../../util/phrases.ts';
import { type Constraint, CONSTRAINTS, flawsUnder, metadataAt, OF_EVERY_KIND } from './constraints.ts';
import { dryRunFaults } from './dry-runs.ts';
import { POD_CONSTRAINTS } from './pod-constraints.ts';
import { type Flaw, flawsOf } from './schema-faults.ts';
import { departuresOf, isNotAsApplied, SCHEMA_NEEDS } from './schemas.ts';
import { mismatchOf, wrongTypes } from './wrong-types.ts';

const PLACEHOLDER = /\{\w+\}|<[\w -]+>|__[A-Z_]+__/;
const MOST_FLAWS = 10;
const TEMPLATE_CONSTRAINTS = metadataAt('metadata');
const CUSTOM_CONSTRAINTS: readonly Constraint[] = [['metadata.name', subdomain]];

const example = (port: string): string => `apiVersion: v1
kind: ConfigMap
metadata:
  name: settings
data:
  PORT: ${port}
`;

export const invalidObject = defineRule({
  id: 'invalid-object',
  defaultAction: 'deny',
  summary: 'In files or a Helm release, an object that the API server will refuse',
  explanation: `Helm applies a release one object at a time, so one that is refused leaves the rest half applied. The rule checks:

- types, required fields, allowed values and ranges, by the cluster's OpenAPI, a CRD, or else a table of the built-in kinds
- names, labels and annotations; port names, numbers and duplicates; a mount with no volume; a request above its limit;
  a selector that misses its template; a Job's restart policy; a Service's unnamed ports; and the like
- under server-side apply, a field that the kind does not have

It does not check a CRD's patterns or CEL rules, or all of Kubernetes' own validation. \`check --dry-run\` has the API
server try each object, which does. A fault that a mutating webhook may mend is only \`likely\`. So is one in a custom
resource that an upgrade may leave as it is stored. No other rule judges an object with a field of the wrong type.`,
  examples: { failing: example('8080'), passing: example('"8080"') },
  targets: [],
  everyKind: ['CREATE', 'UPDATE'],
  judgesMistyped: 'always',
  comparesWithStored: true,
  needs: [...SCHEMA_NEEDS, ...MUTATOR_NEEDS, CUSTOM_RESOURCES],
  checks: [
    { runsIn: ['release', 'check'], check: refusals },
    { runsIn: ['fix'], check: ({ write }) => typeFaults(write) },
    // The API server has accepted it, so its CRD allows what Toerail cannot read.
    {
      runsIn: ['admission', ...WHEN_STORED],
      check: ({ write }) =>
        (write.mistyped ?? [])
          .slice(0, 1)
          .map((field) => new Unknown('unread-input', `${formatPath(field.path)} ${mismatchOf(field)}`)),
    },
  ],
});

/** `schema` is the cluster's, which drops a field that it does not know whatever its type. */
function typeFaults({ mistyped = [], group, kind, object }: Write, schema?: Schema): Fault[] {
  const [first, ...others] = mistyped.filter(({ path }) => !schema || schemaAt(schema, path));
  if (!first || isNotAsApplied(object)) return [];
  if (isBuiltInGroup(group) || first.path[0] === 'metadata')
    return [wrongTypes(first, others, `the API server will refuse this ${kind}`)];
  return [
    {
      ...wrongTypes(first, others, `the API server or its controller will refuse this ${kind}`),
      certainty: 'likely',
    },
  ];
}

function* refusals(context: Context): Iterable<Fault | Unknown> {
  const { write, object, facts } = context;
  if (isNotAsApplied(object)) return;
  const departures = facts.attempt(() => departuresOf(context));
  const known = departures instanceof Unknown ? undefined : departures;
  const ofTypes = typeFaults(write, known?.isBuiltIn ? known.schema : undefined);
  if (ofTypes.some(({ certainty }) => certainty !== 'likely')) return yield* ofTypes;
  const found = [...(known ? flawsOf(known, context) : []), ...ownFlaws(context, known !== undefined)].filter(
    (flaw) => !isInUncheckedTemplate(flaw, context),
  );
  const flaws = [...groupBy(found, ({ path }) => formatPath(path)).values()].map(([first]) => first);
  if (flaws.length > 0) return yield* faultsOf(flaws.slice(0, MOST_FLAWS), context);
  if (ofTypes.length > 0) return yield* ofTypes;
  if (context.inquiries.dryRun) yield* dryRunFaults(context);
  else if (departures instanceof Unknown) yield departures;
}

/** A quantity that cannot be read stops any object. */
function isInUncheckedTemplate({ path, problem }: Flaw, { write, versions }: Context): boolean {
  const isValidated = write.kind !== 'StatefulSet' || validatesStatefulSets(versions.cluster);
  return (
    !isValidated &&
    /^spec\.(template\.spec|volumeClaimTemplates)/.test(formatPath(path)) &&
    !/quantity|is no field/.test(problem)
  );
}

function* ownFlaws({ write, object }: Context, isDefined: boolean): Iterable<Flaw> {
  const root = { path: [], value: object };
  const isBuiltIn = isBuiltInGroup(write.group);
  // Other tools' files have an apiVersion and a kind too.
  if (!isDefined && (isBuiltIn || !write.group.includes('.') || !write.name)) return;
  yield* flawsUnder(OF_EVERY_KIND, root, object);
  // Older versions default what the stable ones require.
  if (
    isBuiltIn &&
    /beta/.test(write.apiVersion) &&
    !/^(CronJob|PodDisruptionBudget|Horizontal\w+)$/.test(write.kind)
  )
    return;
  yield* flawsUnder(
    isBuiltIn ? (own(CONSTRAINTS, `${write.kind}.${write.group}`) ?? []) : CUSTOM_CONSTRAINTS,
    root,
    object,
  );

  const template = isBuiltIn ? podTemplateOf(object) : undefined;
  if (!template) return;
  const pod = { path: podPath(template), value: template };
  if (template.prefix) yield* flawsUnder(TEMPLATE_CONSTRAINTS, pod, object);
  yield* flawsUnder(POD_CONSTRAINTS, pod, object);
}

function* faultsOf(flaws: readonly Flaw[], context: Context): Iterable<Fault | Unknown> {
  const { write, facts } = context;
  const type = resourceFor(
    write.group,
    write.kind,
    isBuiltInGroup(write.group) ? [] : facts.listSoFar(crds).objects,
  );
  const { name: mutator, unknown } = mutatorOf(context, type, 'CREATE');
  // A file that is not built may be completed by a patch.
  if (unknown?.cause === 'unread-input') return yield unknown;
  const lacks = (field: string): boolean =>
    flaws.some(({ path, problem }) => problem === 'is required' && path.at(-1) === field);
  /** Repositories hold patches that nothing uses any more, and templates for a script or a person to fill in. */
  function unfinished(path: PathSegments): string | undefined {
    if (write.release) return undefined;
    if (lacks('selector') && lacks('image')) return 'it is a patch';
    const value = valueAt(context.object, ...path);
    return typeof value === 'string' && PLACEHOLDER.test(value) ? 'that placeholder is filled in' : undefined;
  }
  for (const { path, problem, fix, certainty } of flaws) {
    const stored = storedAlike(path, context);
    if (stored === true) continue;
    const doubt =
      stored ??
      unfinished(path) ??
      ((mutator && problem.startsWith('is required')) || problem.endsWith('volume')
        ? mutator && `${mutator} fills it in`
        : undefined);
    yield {
      path: formatPath(path),
      message: `${formatPath(path)} ${problem}, so the API server will refuse this ${write.kind}${unless(doubt)}`,
      fix: inSource(context, stepsOf(fix)),
      certainty: doubt ? 'likely' : certainty,
    };
  }
}

/**
 * A CRD may have become stricter since its object was stored, and an update may keep what it had. True if this one
 * does. Where that cannot be read, it completes "unless ...".
 */
function storedAlike(path: PathSegments, { write, object, facts }: Context): true | string | undefined {
  const crd =
    !isBuiltInGroup(write.group) &&
    write.release?.write === 'upgrade' &&
    crdOfKind(facts.list(crds), write.group, write.kind);
  if (!crd) return undefined;
  const type = typeDefinedBy(crd);
  const whole = wholeObjects(type, versionOf(write.apiVersion), type.namespaced, CUSTOM_RESOURCES);
  const all = facts.attempt(() =>
    facts.withoutBatch().list({ ...whole, key: `${whole.key} whole` }, write.namespace),
  );
  if (all instanceof Unknown) return 'it is stored so already';
  const stored = withName(all, write.name)?.[0];
  return (
    (stored && isDeepStrictEqual(valueAt(stored, ...path), valueAt(asWritten(object), ...path))) || undefined
  );
}
