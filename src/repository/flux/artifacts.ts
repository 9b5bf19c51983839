import { posix } from 'node:path';
import type { KubeObject } from '../../kube/object.ts';
import { listAt, textAt } from '../files/fields.ts';

/** Follows a path in an ExternalArtifact back through an ArtifactGenerator that copies whole folders. */
export function generatedFrom(
  objects: readonly KubeObject[],
  reference: unknown,
  path: string,
): { generator: KubeObject; source: unknown; path: string } | undefined {
  if (textAt(reference, 'kind') !== 'ExternalArtifact') return undefined;
  const name = textAt(reference, 'name');
  for (const generator of objects.filter(({ kind }) => kind === 'ArtifactGenerator')) {
    const artifact = listAt(generator.spec, 'artifacts').find((other) => textAt(other, 'name') === name);
    for (const copy of listAt(artifact, 'copy').toReversed()) {
      const [, alias, from = ''] = /^@([^/]+)\/([^*]*)\*\*$/.exec(textAt(copy, 'from') ?? '') ?? [];
      const below = posix.relative(`/${textAt(copy, 'to')?.replace('@artifact', '')}`, posix.join('/', path));
      const source = listAt(generator.spec, 'sources').find((other) => textAt(other, 'alias') === alias);
      if (!source || below.startsWith('..') || textAt(source, 'kind') === 'ExternalArtifact') continue;
      return { generator, source, path: posix.join(from, below) };
    }
  }
  return undefined;
}
