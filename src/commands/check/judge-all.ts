import type { Environment } from '../../engine/environment.ts';
import { placed, writeOf } from '../../delivery/write.ts';
import type { UnreadObject } from '../../facts/unread-source.ts';
import type { KubeObject } from '../../kube/object.ts';
import { someOf } from '../../util/phrases.ts';
import type { Batch } from '../../repository/plan.ts';
import { judgeBatch, type Judgement, type PlacedBatch, withNote } from './judge.ts';
import { withoutNeverApplied } from './never-applied.ts';
import {
  type Beside,
  besideOf,
  caveatOfOtherCluster,
  unbuiltIn,
  unlessCured,
  unplacedIn,
  withUnbuilt,
} from './other-batches.ts';
import { writesFor } from './writes.ts';

const NOTHING_BESIDE: Beside = { writes: [], built: new Set() };

export async function judgeAll(
  batches: readonly Batch[],
  environment: Environment,
  {
    namespace,
    deleting,
    unbuilt: failed = [],
    unread: inFiles,
  }: { namespace: string; deleting: boolean; unbuilt?: KubeObject[]; unread: readonly UnreadObject[] },
): Promise<Judgement & { notices: string[] }> {
  const written = await Promise.all(
    batches.map(async (batch): Promise<PlacedBatch> => {
      const objects = batch.items.map(({ object }) => object);
      const options = { namespace: batch.namespace ?? namespace, deleting };
      return { ...batch, writes: await writesFor(objects, environment.source, options) };
    }),
  );
  const { batches: all, notices } = withoutNeverApplied(written, environment, deleting);
  const unbuilt = deleting
    ? []
    : [...failed.map((object) => writeOf(placed(object, namespace), 'check')), ...unbuiltIn(all)];
  const unread = [...inFiles, ...unplacedIn(all)];
  const judgementOf = async (batch: PlacedBatch, caveat = batch.caveat): Promise<Judgement> => {
    const beside = deleting ? NOTHING_BESIDE : besideOf(batch, batch.whyIncomplete ? [] : all, namespace);
    const judge = (others: Beside): Promise<Judgement> =>
      judgeBatch({ ...batch, caveat }, others, environment, unread);
    const judgement = await judge(beside);
    const mayBeCured = !batch.whyIncomplete && unbuilt.length > 0 && judgement.findings.length > 0;
    return mayBeCured ? unlessCured(judgement, await judge(withUnbuilt(beside, unbuilt))) : judgement;
  };
  const judged = new Map<PlacedBatch, Judgement>();
  for (const batch of all) judged.set(batch, await judgementOf(batch));

  const judgements: Judgement[] = [];
  for (const [batch, judgement] of judged) {
    const caveats = judgement.findings.map((finding) => caveatOfOtherCluster(finding, judged));
    const doubted = caveats.some(Boolean) && (await judgementOf(batch, caveats.find(Boolean))).findings;
    const findings = judgement.findings.map(
      (finding, index) => (doubted && caveats[index] && doubted[index]) || finding,
    );
    judgements.push({ ...judgement, findings });
  }
  const findings = onceEach(judgements.map((judgement) => judgement.findings));
  return {
    findings: findings.map(({ entry, batchIndexes }) => {
      const builds = [...new Set(batchIndexes.flatMap((index) => all[index]?.builtFrom ?? []))];
      return builds.length === 0 ? entry : withNote(entry, `in the build of ${someOf(builds)}`);
    }),
    undecided: onceEach(judgements.map(({ undecided }) => undecided)).map(({ entry }) => entry),
    notices,
  };
}

/** A fault in a base is one finding, however many overlays build it alike. */
function onceEach<T>(byBatch: readonly T[][]): { entry: T; batchIndexes: number[] }[] {
  const seen = new Map<string, number[]>();
  return byBatch.flatMap((entries, index) =>
    entries.flatMap((entry) => {
      const key = byBatch.length > 1 ? JSON.stringify(entry) : '';
      const earlier = seen.get(key);
      if (earlier && earlier[0] !== index) {
        earlier.push(index);
        return [];
      }
      const batchIndexes = [index];
      seen.set(key, batchIndexes);
      return [{ entry, batchIndexes }];
    }),
  );
}
