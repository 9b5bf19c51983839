// The objects that make a controller build and apply others.
import { valueAt } from '../kube/edits.ts';
import { groupOf, type KubeObject, placeOf } from '../kube/object.ts';
import { listAt, mapAt, textAt, textsAt } from './files/fields.ts';
import { matcherOf } from './files/path-patterns.ts';

const DEPLOYERS = new Map([
  ['Kustomization', 'kustomize.toolkit.fluxcd.io'],
  ['HelmRelease', 'helm.toolkit.fluxcd.io'],
  ['Application', 'argoproj.io'],
  ['ApplicationSet', 'argoproj.io'],
]);

export function isDeployer({ apiVersion, kind }: KubeObject): boolean {
  return DEPLOYERS.get(kind) === groupOf(apiVersion);
}

export function nameOfDeployer({ kind, metadata }: KubeObject): string {
  return `${kind} ${placeOf(metadata)}`;
}

/** An Application's sources, each with its field. `sources` overrides `source`. */
export function sourcesOf({ spec }: KubeObject): { source: unknown; field: (string | number)[] }[] {
  const several = listAt(spec, 'sources').map((source, index) => ({
    source,
    field: ['spec', 'sources', index],
  }));
  if (several.length > 0) return several;
  const source = valueAt(spec, 'source');
  if (source) return [{ source, field: ['spec', 'source'] }];
  const dry = valueAt(spec, 'sourceHydrator', 'drySource');
  return dry ? [{ source: dry, field: ['spec', 'sourceHydrator', 'drySource'] }] : [];
}

/** Until it is built, nothing shows what such a deployer brings. What others deploy is among the files. */
export function deploysChart(deployer: KubeObject): boolean {
  return deployer.kind === 'HelmRelease' || sourcesOf(deployer).some(({ source }) => textAt(source, 'chart'));
}

/** A folder of some Git repository that is deployed, and what is done to its objects. */
export interface DeployedPath {
  path: string;
  /** As in a kustomization, or else a chart's values. */
  changes: Record<string, unknown>;
  /** For objects that name none. */
  namespace?: string;
  /** Whether a file counts, by its path from the folder. */
  takes?: (name: string) => boolean;
}

/** `directory` is that of an Application's source. */
export function takenBy(directory: unknown): (name: string) => boolean {
  const isIncluded = matcherOf(textAt(directory, 'include') ?? '*');
  const isExcluded = matcherOf(textAt(directory, 'exclude') ?? '');
  const isDeep = valueAt(directory, 'recurse') === true;
  return (name) => (isDeep || !/[/\\]/.test(name)) && isIncluded(name) && !isExcluded(name);
}

/** What a Flux Kustomization sets in the kustomization that it builds. */
export function changesByFlux({ spec }: KubeObject): Record<string, unknown> {
  const copied = ['namePrefix', 'nameSuffix', 'images', 'components', 'patches', 'patchesStrategicMerge'];
  const changes = [
    ['namespace', textAt(spec, 'targetNamespace')],
    ...copied.map((key) => [key, valueAt(spec, key)]),
  ];
  return Object.fromEntries(changes.filter(([, value]) => value !== undefined));
}

/** Every repository has a root, so that path does not tell which is meant. */
export const isRoot = (path: string): boolean => /^[./]*$/.test(path);

export function pathsDeployedBy(deployer: KubeObject): DeployedPath[] {
  const { kind, spec } = deployer;
  if (kind === 'Kustomization') {
    const path = textAt(spec, 'path') ?? '.';
    if (isRoot(path) && textAt(spec, 'sourceRef', 'name') !== 'flux-system') return [];
    return [{ path, changes: changesByFlux(deployer) }];
  }
  if (kind === 'HelmRelease') {
    const isInGit = textAt(spec, 'chart', 'spec', 'sourceRef', 'kind') === 'GitRepository';
    const path = textAt(spec, 'chart', 'spec', 'chart');
    const { values, valuesFrom, postRenderers } = mapAt(spec);
    const namespace = textAt(spec, 'targetNamespace') ?? deployer.metadata.namespace;
    return isInGit && path ? [{ path, changes: { values, valuesFrom, postRenderers }, namespace }] : [];
  }
  return sourcesOf(deployer).flatMap(({ source }) => {
    const path = textAt(source, 'path');
    if (path === undefined || isRoot(path)) return [];
    const { plugin, helm } = mapAt(source);
    const changes = { ...mapAt(source, 'kustomize'), plugin, helm };
    return {
      path,
      changes,
      namespace: textAt(spec, 'destination', 'namespace'),
      takes: takenBy(valueAt(source, 'directory')),
    };
  });
}

/** Whether it is told to recreate objects, or to leave some of their fields as the cluster holds them. */
export function maySpareStoredFields({ spec }: KubeObject): boolean {
  const options = textsAt(spec, 'syncPolicy', 'syncOptions');
  return (
    valueAt(spec, 'force') === true ||
    listAt(spec, 'ignore').length > 0 ||
    options.some((option) => /^(Replace|Force|RespectIgnoreDifferences)=true$/.test(option))
  );
}

/** Tells apart the clusters that the deployers of one repository write to. */
export function destinationOf({ spec }: KubeObject): string {
  const server = textAt(spec, 'destination', 'server') ?? textAt(spec, 'destination', 'name') ?? '';
  const remote = valueAt(spec, 'kubeConfig');
  if (remote) return JSON.stringify(remote);
  return /^(in-cluster|https:\/\/kubernetes\.default\.svc\/?)$/.test(server) ? '' : server;
}
