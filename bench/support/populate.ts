import pLimit from 'p-limit';
import type { Cluster } from '../../test/support/cluster/index.ts';
import { collectionOf } from './corpus.ts';

export async function createAll(cluster: Cluster, objects: readonly any[]): Promise<void> {
  await pLimit(16).map(objects, async (object) => {
    const { status, body } = await cluster.request('POST', collectionOf(object), object);
    if (status !== 201 && status !== 409) throw new Error(`cannot create a ${object.kind}: ${body.message}`);
  });
}

export const coreObject = (kind: string, metadata: object, rest = {}): object => ({
  apiVersion: 'v1',
  kind,
  metadata,
  ...rest,
});

export const numbered = <T>(count: number, make: (index: number) => T): T[] =>
  Array.from({ length: count }, (_, index) => make(index));
