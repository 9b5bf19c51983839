// What the Flux and Argo CD objects among the files seem to deploy, as far as that shows with no program run.
import { dirname, join } from 'node:path';
import { valueAt } from '../kube/edits.ts';
import type { KubeObject } from '../kube/object.ts';
import { textAt } from './files/fields.ts';
import { generatedFrom } from './flux/artifacts.ts';
import { variableIn } from './variables.ts';
import { generatedBy } from './argocd/application-sets.ts';
import { type DeployedPath, isDeployer, isRoot, pathsDeployedBy } from './deployers.ts';
import { realPathOf } from './files/disk.ts';
import { candidatesFor, matcherOf, plainStartOf } from './files/path-patterns.ts';
import type { Repository } from './repository.ts';

/** All paths are real ones. */
export interface DeployedFolder extends DeployedPath {
  deployer: KubeObject;
  /** The deployer's file. */
  from: string;
  folder: string;
  /** The folder's kustomization or chart, else the files under it. */
  files: string[];
}

export async function deployedFoldersIn(repository: Repository): Promise<DeployedFolder[]> {
  const deployed: DeployedFolder[] = [];
  for (const { real: from, manifests } of repository.inputs.files) {
    if (from === undefined || !/^(loose|resource|chart)$/.test(repository.roleOf(from))) continue;
    for (const { object } of manifests.filter(({ object }) => isDeployer(object))) {
      const isSet = object.kind === 'ApplicationSet';
      for (const deployer of isSet ? await applicationsOf(object, from, repository) : [object])
        for (const path of pathsDeployedBy(deployer))
          for (const folder of foldersAt(
            inRepository(deployer, path.path, from, repository),
            from,
            repository,
          ))
            deployed.push({
              ...path,
              deployer,
              from,
              folder,
              files: repository.filesDeployedFrom(folder, path.takes),
            });
    }
  }
  return deployed;
}

/** Each cluster's folder has its own ArtifactGenerator, under the same names. */
function inRepository({ spec }: KubeObject, path: string, from: string, { inputs }: Repository): string {
  const reference = valueAt(spec, 'sourceRef');
  if (textAt(reference, 'kind') !== 'ExternalArtifact') return path;
  const beside = inputs.files
    .filter(({ real }) => real !== undefined && dirname(real) === dirname(from))
    .flatMap(({ manifests }) => manifests.map(({ object }) => object));
  return generatedFrom(beside, reference, path)?.path ?? path;
}

async function applicationsOf(set: KubeObject, from: string, repository: Repository): Promise<KubeObject[]> {
  const checkOut = (_: unknown, path: string): string | undefined =>
    isRoot(path) ? repository.topOf(from) : repository.baseOf(path, from);
  // The build says what is wrong with it.
  const generated = await generatedBy(set, { disk: repository.disk, checkOut }).catch(() => []);
  return generated.map(({ application }) => application);
}

/** A variable in the path may stand for any folder. */
function foldersAt(path: string, from: string, repository: Repository): string[] {
  const pattern = join(path, '.')
    .replace(/\$\{[^{}]*\}/g, '*')
    .replace(/\/$/, '');
  const start = variableIn(path) ? plainStartOf(pattern) : path;
  const base = start !== path && isRoot(start) ? undefined : repository.baseOf(start, from);
  if (base === undefined) return [];
  const paths =
    start === path
      ? [path]
      : candidatesFor(pattern, base, 'folders').filter(matcherOf(pattern, { bySegment: true }));
  return paths.flatMap((one) => realPathOf(join(base, one)) ?? []);
}
