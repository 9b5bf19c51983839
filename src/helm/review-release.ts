import pLimit from 'p-limit';
import type { Finding, Outcome } from '../engine/finding.ts';
import { review } from '../engine/review.ts';
import { type Environment, withBatch } from '../engine/environment.ts';
import type { Write } from '../delivery/write.ts';
import { ObjectSet } from '../facts/object-set.ts';
import { isTransient } from '../facts/source.ts';
import { type UnreadObject, withUnread } from '../facts/unread-source.ts';
import { groupBy } from '../kube/indexing.ts';
import { counted } from '../util/phrases.ts';
import { type Contents, contentsOf } from './contents.ts';
import { inRelease, type Item, itemsOf } from './items.ts';
import { UnreadableRelease } from './decode.ts';
import { isSameFault, reviewRatcheted } from './ratchet.ts';
import { ReadByKind } from './read-by-kind.ts';
import { type Stage, stageOf } from './record.ts';
import { removalsOf, type Removes, reviewRemovals } from './removals.ts';
import { notJudged, outcomeOn, type RatchetedOutcome, withEarlierHook, withRecordRepair } from './report.ts';
import { mapInTurns } from '../util/take-turns.ts';

/** How many objects may wait for look-ups at once. */
const MOST_REVIEWS_AT_ONCE = 64;

/** Bounds memory: one record is inflated at a time, and a large one keeps its place until it is judged. */
const oneAtATime = pLimit(1);
const MOST_VALUES_OF_A_SMALL_RELEASE = 20_000;

/**
 * Judges the objects in a Helm release's record as one batch. Every finding is on the record. No object is begun
 * after `stopAt`, a time on the `performance.now()` clock, so that what was found by then is not lost.
 */
export async function reviewRelease(
  record: Write,
  environment: Environment,
  stopAt = Infinity,
): Promise<Outcome> {
  const stage = stageOf(record, environment.batch);
  if (!stage) return { findings: [], undecided: [] };
  try {
    const { outcome } = await oneAtATime(async () => {
      const contents = await contentsOf(record.object);
      const judging = judgeContents(contents, record, stage, environment, stopAt);
      if (contents.values > MOST_VALUES_OF_A_SMALL_RELEASE) await judging;
      return { outcome: judging };
    });
    return await outcome;
  } catch (error) {
    if (!(error instanceof UnreadableRelease)) throw error;
    return { findings: [notJudged(record, 'whole', [error.message], environment.kubeTarget)], undecided: [] };
  }
}

async function judgeContents(
  contents: Contents,
  record: Write,
  stage: Stage,
  outer: Environment,
  stopAt: number,
): Promise<Outcome> {
  const items = await itemsOf(contents, record, stage, outer.source);
  const isGate = record.entryPoint === 'admission';
  const source = isGate
    ? new ReadByKind(outer.source, new ObjectSet(items.map(({ write }) => write.object)))
    : outer.source;
  const unread = contents.unread.map(({ identity }): UnreadObject => {
    const { kind, metadata } = identity ? inRelease(identity, record) : {};
    const reason = 'it may be in a document of the release that was not read';
    return {
      kind,
      name: metadata?.name,
      namespace: metadata?.namespace,
      reason,
      replacesStored: kind !== undefined,
    };
  });
  const removes = removalsOf(record, stage, contents, items);
  const removing = removes && reviewRemovals(record, stage, removes, items, { ...outer, source });
  const judge = judgeFor(record, stage, { ...outer, source }, { items, unread, removes });
  const applied = stage === 'rollback' ? [] : items;
  const begun = await mapInTurns(kindsInTurn(applied), MOST_REVIEWS_AT_ONCE, async ({ item, index }) =>
    performance.now() < stopAt ? [{ ...(await judge(item)), item, index }] : [],
  );
  const outcomes = begun.flat();
  const left = applied.length - outcomes.length;
  const removals = await removing;
  const { findings, undecided } = outcomeOn(record, [
    ...(removals?.outcomes ?? []),
    ...outcomes.sort((first, second) => first.index - second.index),
  ]);
  const gaps = [...contents.unread, ...(isGate ? undecided.filter(isTransient) : [])]
    .map(({ reason }) => reason)
    .concat(removals?.gaps ?? [], left > 0 ? `time ran out before ${counted(left, 'object')}` : []);
  const notice = gaps.length > 0 ? [notJudged(record, 'part', gaps, outer.kubeTarget)] : [];
  return { findings: [...notice, ...findings], undecided };
}

/** The first object of each kind, then the second of each, so that the reads of all kinds start together. */
function kindsInTurn(items: readonly Item[]): { item: Item; index: number }[] {
  return [...groupBy([...items.entries()], ([, { write }]) => write.kind).values()]
    .flatMap((ofKind) => ofKind.map(([index, item], turn) => ({ item, index, turn })))
    .sort((first, second) => first.turn - second.turn);
}

function judgeFor(
  record: Write,
  stage: Stage,
  outer: Environment,
  { items, unread, removes }: { items: readonly Item[]; unread: readonly UnreadObject[]; removes?: Removes },
): (item: Item) => Promise<RatchetedOutcome> {
  function having(isInPlace: (item: Item) => boolean, gone?: Removes): Environment {
    const writes = items.filter(isInPlace).map(({ write }) => write);
    // Helm runs these hooks itself, whatever deploys the record.
    const together = withBatch({ ...outer, argocd: false }, writes, { removes: gone });
    return { ...together, source: withUnread(together.source, unread) };
  }
  const environment = having(({ isDormant }) => !isDormant, removes);
  let withDormantHooks: Environment | undefined;
  let withEarlyHooksAlone: Environment | undefined;

  return async ({ write, events, isDormant, isEarly }) => {
    if (isDormant) return review(write, (withDormantHooks ??= having(() => true)));
    if (isEarly) {
      const outcome = await review(write, (withEarlyHooksAlone ??= having((item) => item.isEarly)));
      if (outcome.findings.length === 0) return outcome;
      const { findings: lasting } = await review(write, environment);
      return mapFindings(outcome, (finding) =>
        lasting.some((other) => isSameFault(finding, other)) ? finding : withEarlierHook(finding, stage),
      );
    }
    if (stage === 'install' || stage === 'upgrade') {
      // Helm deletes a hook and creates it afresh, so a hook is never an update.
      if (events || write.entryPoint !== 'release') return review(write, environment);
      return reviewRatcheted(write, { environment, cluster: outer.source, isInstall: stage === 'install' });
    }
    return mapFindings(await review(write, environment), (finding) =>
      outer.policy.ruleOf(finding)?.blocksHelmUpgrades
        ? withRecordRepair(finding, record, outer.kubeTarget)
        : finding,
    );
  };
}

function mapFindings(outcome: Outcome, map: (finding: Finding) => Finding): Outcome {
  return { ...outcome, findings: outcome.findings.map(map) };
}
