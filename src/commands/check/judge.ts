import { isReleaseRecord } from '../../delivery/helm.ts';
import { applyPolicy } from '../../engine/apply-policy.ts';
import { type Environment, withBatch } from '../../engine/environment.ts';
import type { Finding } from '../../engine/finding.ts';
import { review } from '../../engine/review.ts';
import { referenceTo, type Write } from '../../delivery/write.ts';
import { apiServices } from '../../facts/api-services.ts';
import { crds } from '../../facts/crds.ts';
import type { Fact } from '../../facts/fact.ts';
import { ObjectSet } from '../../facts/object-set.ts';
import { type FactSource, Unknown, unknownSource } from '../../facts/source.ts';
import { type UnreadObject, withUnread } from '../../facts/unread-source.ts';
import { reviewRelease } from '../../helm/index.ts';
import { parsePath } from '../../kube/field-path.ts';
import { memoized } from '../../kube/indexing.ts';
import type { Document } from '../../manifests/documents.ts';
import type { PlacedFinding, Report } from '../../output/report.ts';
import { isPolicyConfigMap } from '../../policy/config-map.ts';
import { printableLine } from '../../util/printable.ts';
import type { Batch, Item } from '../../repository/plan.ts';
import type { Beside } from './other-batches.ts';
import { policyFindings } from './policy-findings.ts';
import {
  notSubstituted,
  variableBehind,
  variableIn,
  variableOf,
  withoutVariables,
} from '../../repository/variables.ts';

export type Judgement = Pick<Report, 'findings' | 'undecided'>;

/** A List is one document of many objects. */
const mayHoldVariables = memoized((document: Document) => document.text.includes('${'));

/** A batch whose objects have their namespaces. */
export interface PlacedBatch extends Batch {
  writes: Write[];
}

export async function judgeBatch(
  batch: PlacedBatch,
  { writes: beside, built }: Beside,
  environment: Environment,
  unread: readonly UnreadObject[],
): Promise<Judgement> {
  const { items, writes, whyIncomplete, isUndeployed } = batch;
  const known = whyIncomplete
    ? {
        ...environment,
        source: onlyServedKinds(environment.source, whyIncomplete),
        inquiries: { images: isUndeployed ? undefined : environment.inquiries?.images },
      }
    : environment;
  const hasVariables = items.map(
    ({ manifest }, index) =>
      mayHoldVariables(manifest.document) || variableIn(writes[index]?.namespace) !== undefined,
  );
  const unsettled = [...beside, ...writes.filter((_, index) => hasVariables[index])];
  const argocd = batch.argocd ?? environment.argocd;
  const all = withBatch({ ...known, argocd, caveat: batch.caveat }, [...beside, ...writes], {
    isBuilt: (object) => built.has(object),
  });
  const together = {
    ...all,
    application: argocd && beside.length > 0 ? new ObjectSet(writes.map(({ object }) => object)) : undefined,
    source: withoutVariables(
      withUnread(all.source, unread),
      unsettled.map(({ object }) => object),
    ),
  };

  const judgements = await Promise.all(
    items.map((item, index) =>
      judge(writes[index] as Write, item, batch, together, hasVariables[index] === true),
    ),
  );
  const findings = judgements.flatMap((judgement) => judgement.findings);
  return isUndeployed
    ? {
        findings: findings.filter((finding) => !environment.policy.ruleOf(finding)?.comparesObjects),
        undecided: [],
      }
    : { findings, undecided: judgements.flatMap(({ undecided }) => undecided) };
}

/** No namespace and no patch changes which kinds a cluster serves. */
function onlyServedKinds(source: FactSource, reason: string): FactSource {
  const unknown = unknownSource(new Unknown('unread-input', reason));
  const sourceOf = ({ id }: Fact): FactSource => (id === crds.id || id === apiServices.id ? source : unknown);
  return {
    ...unknown,
    get: (fact, name, namespace) => sourceOf(fact).get(fact, name, namespace),
    list: (fact, namespace) => sourceOf(fact).list(fact, namespace),
  };
}

async function judge(
  write: Write,
  item: Item,
  { isUnplaced }: Batch,
  environment: Environment,
  hasVariables: boolean,
): Promise<Judgement> {
  const isCreated = write.operation === 'CREATE';
  const isRelease = isCreated && isReleaseRecord(write.object);
  const { caveat } = item;
  const outcome = await (isRelease ? reviewRelease : review)(
    write,
    caveat ? { ...environment, caveat } : environment,
  );
  const findings: PlacedFinding[] = [];
  const undecided = [...outcome.undecided];
  const leaveUndecided = ({ rule, object }: Pick<Finding, 'rule' | 'object'>, reason: string): void => {
    if (!undecided.some((other) => other.rule === rule))
      undecided.push({ rule, object, cause: 'unread-input', reason: printableLine(reason) });
  };

  for (const finding of outcome.findings) {
    const variable = hasVariables ? variableBehind(finding, item.object) : undefined;
    const doubt = variable
      ? notSubstituted(variable)
      : item.doubt?.(finding.path, environment.policy.ruleOf(finding));
    if (doubt) leaveUndecided(finding, doubt);
    else findings.push({ ...finding, ...item.locate(parsePath(finding.path)) });
  }
  const variable = hasVariables && isCreated ? variableOf(item.object) : undefined;
  const reason = variable && notSubstituted(variable);
  // Silence about such a value is no pass either.
  if (reason && !undecided.some((other) => other.reason === reason))
    leaveUndecided({ rule: 'render', object: referenceTo(write) }, reason);
  if (isCreated) findings.push(...(await buildFindings(write, item, environment)));
  if (isCreated && isPolicyConfigMap(write.object)) findings.push(...(await policyFindings(write, item)));

  const reported = <T extends Pick<Finding, 'object'>>(entry: T): T =>
    isUnplaced && !item.object.metadata.namespace
      ? { ...entry, object: { ...entry.object, namespace: undefined } }
      : entry;
  return {
    findings: findings.map(reported).sort((first, second) => (first.line ?? 0) - (second.line ?? 0)),
    undecided: undecided.map((entry) => ({ ...reported(entry), file: item.file })),
  };
}

/** What a deployer's build lacked is a missing reference like any other, under that rule's policy. */
async function buildFindings(
  write: Write,
  { faults = [], locate }: Item,
  environment: Environment,
): Promise<PlacedFinding[]> {
  const configured = environment.policy.enabled.find(({ rule }) => rule.id === 'missing-reference');
  if (!configured || faults.length === 0) return [];
  const { findings } = await applyPolicy(write, environment, [
    { configured, needs: [], check: () => faults },
  ]);
  return findings.map((finding) => ({ ...finding, ...locate(parsePath(finding.path)) }));
}

export function withNote<T extends Finding>(finding: T, note: string): T {
  return { ...finding, note: [finding.note ?? [], printableLine(note)].flat().join('; ') };
}
