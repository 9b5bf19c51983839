// What Flux objects refer to: sources, and ConfigMaps and Secrets of values.
import ignore from 'ignore';
import { dirname, join, relative } from 'node:path';
import { valueAt } from '../../kube/edits.ts';
import type { KubeObject } from '../../kube/object.ts';
import { cached, foldersUpFrom, isWithin } from '../files/disk.ts';
import { leavesOf, listAt, mapAt, textAt } from '../files/fields.ts';
import { checkOut, type GitSource } from '../build/git.ts';
import { pathIn, settled, type BuildContext } from '../build/context.ts';
import { generatedFrom } from './artifacts.ts';

/** The name that Flux gives the source from which it is bootstrapped. */
const BOOTSTRAP = 'flux-system';

export interface SourceReference {
  kind: string;
  name: string;
  namespace?: string;
}

export function referenceAt(owner: KubeObject, written: unknown): SourceReference {
  return {
    kind: textAt(written, 'kind') ?? '',
    name: textAt(written, 'name') ?? '',
    namespace: textAt(written, 'namespace') ?? owner.metadata.namespace,
  };
}

export function sourceObject(context: BuildContext, { kind, name, namespace }: SourceReference): KubeObject {
  const source = context.find(kind, settled(name), namespace);
  if (!source) throw new Error(`its source, ${kind} ${name}, is not among the files`);
  return source;
}

function gitSourceOf({ spec, metadata }: KubeObject): GitSource {
  const [commit, name, semver, tag, branch] = ['commit', 'name', 'semver', 'tag', 'branch'].map((key) =>
    textAt(spec, 'ref', key),
  );
  const revision = commit ?? name ?? (tag && `refs/tags/${tag}`) ?? branch;
  const range = (commit ?? name) ? undefined : semver;
  return {
    url: textAt(spec, 'url') ?? '',
    revision,
    semver: range,
    isPinned: Boolean(commit ?? range) || revision?.startsWith('refs/tags/'),
    isOwn: metadata.name === BOOTSTRAP,
  };
}

/** A path in the source's artifact, and the top of the files that hold it. */
export async function folderFrom(
  context: BuildContext,
  reference: SourceReference,
  path: string,
): Promise<{ top: string; folder: string }> {
  const { kind, name, namespace } = reference;
  const generated = generatedFrom(context.objects, reference, path);
  if (generated)
    return folderFrom(context, referenceAt(generated.generator, generated.source), generated.path);
  if (kind !== 'GitRepository' && name !== BOOTSTRAP)
    throw new Error(`its source, ${kind} ${name}, cannot be fetched with git or helm`);

  const source = kind === 'GitRepository' ? context.find(kind, settled(name), namespace) : undefined;
  const top = await checkOut(context, source ? gitSourceOf(source) : { isOwn: name === BOOTSTRAP }, path);
  return { top, folder: pathIn(top, path) };
}

/** Gives whether the source's artifact lacks a file, by its `spec.ignore` or a .sourceignore on the way to it. */
export function ignoredIn(
  top: string,
  { kind, name, namespace }: SourceReference,
  context: BuildContext,
): (file: string) => boolean {
  const ofSource = textAt(context.find(kind, name, namespace)?.spec, 'ignore') ?? '';
  const rulesIn = cached((folder) =>
    ignore()
      .add(context.repository.disk.textOf(join(folder, '.sourceignore'))?.text ?? '')
      .add(folder === top ? ofSource : ''),
  );
  return (file) =>
    foldersUpFrom(dirname(file)).some(
      (folder) => isWithin(top, folder) && rulesIn(folder).ignores(relative(folder, file)),
    );
}

/** Undefined if the files do not hold it, or only encrypted. */
export function dataOf(
  context: BuildContext,
  { kind, name, namespace }: SourceReference,
): Map<string, string> | undefined {
  const object = context.find(kind, name, namespace);
  if (!object || valueAt(object, 'sops')) return undefined;
  const entries = (key: string): [string, string][] =>
    Object.entries(mapAt(object, key)).map(([name, value]) => [name, String(value)]);
  if (kind !== 'Secret') return new Map(entries('data'));
  const decoded = entries('data').map(
    ([key, value]) => [key, Buffer.from(value, 'base64').toString()] as const,
  );
  const data = new Map([...decoded, ...entries('stringData')]);
  keepSecret(context, [...data.values()]);
  // A secretGenerator may have read a file that SOPS encrypted.
  return [...data.values()].some((value) => value.includes('ENC[AES256_GCM,')) ? undefined : data;
}

export function keepSecret({ secrets }: BuildContext, value: unknown): void {
  for (const [, leaf] of leavesOf(value)) if (typeof leaf === 'string') secrets.add(leaf.trim());
}

/** The ConfigMaps and Secrets that a deployer reads, in the order in which it does. */
export function dataReferencesOf(deployer: KubeObject): (SourceReference & { written: unknown })[] {
  const { spec } = deployer;
  return [...listAt(spec, 'postBuild', 'substituteFrom'), ...listAt(spec, 'valuesFrom')].map((written) => ({
    ...referenceAt(deployer, written),
    written,
  }));
}

/** Flux sets these on the objects themselves, not on their templates. */
export function withCommonMetadata(object: KubeObject, { spec }: KubeObject): KubeObject {
  const metadata = { ...object.metadata };
  for (const key of ['labels', 'annotations'] as const) {
    const common = mapAt(spec, 'commonMetadata', key) as Record<string, string>;
    if (Object.keys(common).length > 0) metadata[key] = { ...metadata[key], ...common };
  }
  return { ...object, metadata };
}
