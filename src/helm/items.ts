// A release's objects as writes, each with when and how Helm will write it.
import { withHelmLabel } from '../delivery/helm.ts';
import { type InRelease, placed, type Write, writeOf } from '../delivery/write.ts';
import { ObjectSet } from '../facts/object-set.ts';
import { type FactSource, ifKnown } from '../facts/source.ts';
import { wholeObjects } from '../facts/whole-objects.ts';
import type { KubeObject } from '../kube/object.ts';
import { takeTurns } from '../util/take-turns.ts';
import { type Contents, contentsOf, type ReleaseObject } from './contents.ts';
import { UnreadableRelease } from './decode.ts';
import { entryPointWithin, isDeployed, type Stage } from './record.ts';

/** As many as Helm keeps by default. */
const MOST_EARLIER_REVISIONS = 10;

export interface Item extends ReleaseObject {
  write: Write;
  /** A hook that this install or upgrade does not run. */
  isDormant: boolean;
  /** A hook that runs before the release's other objects exist. */
  isEarly: boolean;
}

export async function itemsOf(
  { objects, isServerSide }: Contents,
  record: Write,
  stage: Stage,
  source: FactSource,
): Promise<Item[]> {
  const entryPoint = entryPointWithin(record);
  const helmWrite = stage === 'install' || stage === 'upgrade' ? stage : 'none';
  // The server may not read records, and has no memory for a second one.
  const before =
    stage === 'upgrade' && entryPoint === 'check' ? await deployedBefore(record, source) : undefined;
  const items: Item[] = [];
  for (const content of objects) {
    await takeTurns();
    const { events } = content;
    const write = writeOf(
      inRelease(events ? content.object : withHelmLabel(content.object), record),
      entryPoint,
    );
    const isDormant =
      events?.every((event) => event !== `pre-${stage}` && event !== `post-${stage}`) ?? false;
    const release: InRelease = {
      write: events ? 'none' : helmWrite,
      isCopy: stage === 'copy',
      isDormantHook: isDormant,
      isServerSide,
      previous: before && (before.find(write, write.name, write.namespace) ?? {}),
    };
    items.push({
      ...content,
      write: { ...write, request: record.request, release },
      isDormant,
      isEarly: events?.includes(`pre-${stage}`) ?? false,
    });
  }
  return items;
}

export function inRelease(object: KubeObject, record: Write): KubeObject {
  return placed(object, record.namespace ?? 'default');
}

/** The objects of the revision from which Helm will work out its patches, if its record can be read. */
async function deployedBefore(record: Write, source: FactSource): Promise<ObjectSet | undefined> {
  const type = { group: '', kind: record.kind, resource: `${record.kind.toLowerCase()}s` };
  const records = wholeObjects(type, 'v1', true, { id: 'helm-records', grants: [] });
  for (let back = 1; back <= MOST_EARLIER_REVISIONS; back++) {
    const name = record.name.replace(/(?<=\.v)\d+$/, (revision) => String(Number(revision) - back));
    const earlier = await ifKnown(() => source.get(records, name, record.namespace));
    if (!earlier) return undefined;
    if (!isDeployed(earlier)) continue;
    try {
      const { objects, unread } = await contentsOf(earlier);
      if (unread.length > 0) return undefined;
      return new ObjectSet(
        objects.flatMap(({ object, events }) => (events ? [] : inRelease(object, record))),
      );
    } catch (error) {
      if (!(error instanceof UnreadableRelease)) throw error;
    }
  }
  return undefined;
}
