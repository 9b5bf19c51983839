// With --render: builds each root, and all that it deploys.
import type { Environment } from '../engine/environment.ts';
import type { Fault } from '../engine/finding.ts';
import type { KubeObject } from '../kube/object.ts';
import { Manifest } from '../manifests/read.ts';
import { withCleanUp } from '../util/interrupts.ts';
import { buildError } from './build/failures.ts';
import { deploysChart, isDeployer } from './deployers.ts';
import { type Batch, itemOf, type Plan, undeployedBatch } from './plan.ts';
import type { DeployedFolder } from './deployed-folders.ts';
import { namespaceSetBy } from './kustomize/kustomizations.ts';
import type { Repository } from './repository.ts';
import { movedTo } from './kustomize/reshaping.ts';
import { batchesUnder } from './plan-unbuilt.ts';
import { deploy, type Deployed } from './build/deploy.ts';
import { finderIn } from './build/look-up.ts';
import { type Root, rootsOf } from './build/roots.ts';
import { type BuildContext, Undecidable } from './build/context.ts';
import { Programs } from './build/programs.ts';
import { Scratch } from './build/scratch.ts';
import { undeployedIn } from './undeployed.ts';

const DEFAULT_SECONDS = 120;
/** Shorter values, such as `true` or `admin`, are words that any message may hold. */
const SHORTEST_SECRET = 6;

/** A root, with all that descends from it. */
interface Family extends Deployed {
  root: Root;
  own?: Batch;
  skipped?: Plan['skipped'][number];
  covered: Set<string>;
}

export async function planRendered(
  repository: Repository,
  deployed: readonly DeployedFolder[],
  environment: Environment,
  options: { namespace?: string; defaultNamespace: string; renderTimeout?: number },
): Promise<Plan> {
  const { defaultNamespace: namespace, renderTimeout: seconds = DEFAULT_SECONDS } = options;
  const { inputs, disk } = repository;
  const loose = inputs.files.filter(({ real }) => repository.roleOf(real) === 'loose');
  const secrets = new Set<string>();
  const scratch = new Scratch();
  const programs = new Programs(scratch, seconds);
  const shared = {
    repository,
    scratch,
    programs,
    environment,
    secrets,
    notices: new Set<string>(),
    faults: new Map<Manifest, Fault[]>(),
  };
  const finder = finderIn(repository);
  const isUndeployed = undeployedIn(repository, deployed);

  const familyOf = async (root: Root, coveredByOthers: ReadonlySet<string>): Promise<Family> => {
    const [rootFile] = root.files;
    const objects: KubeObject[] = [];
    const context: BuildContext = {
      ...shared,
      rootFile,
      objects,
      covered: new Set(),
      find: finder(rootFile, objects),
    };
    try {
      // A root's own build does not deploy it.
      const built = await root
        .build(context, coveredByOthers)
        .finally(() => context.covered.delete(rootFile));
      if (root.name && isUndeployed(rootFile)) {
        const own = undeployedBatch(built.items, root.name);
        return { root, own, covered: new Set(), batches: [], errors: [], undecided: [] };
      }
      const own = { ...built, builtFrom: root.name, cluster: rootFile };
      return { root, own, covered: context.covered, ...(await deploy(context, own, namespace)) };
    } catch (error) {
      const failed: Family = { root, covered: context.covered, batches: [], errors: [], undecided: [] };
      const file = disk.shown(rootFile);
      if (error instanceof Undecidable)
        return { ...failed, skipped: { file, reason: `${root.name} is not built: ${error.message}` } };
      return { ...failed, errors: [buildError(root.name ?? file, { file }, error)] };
    }
  };

  const buildAll = async (): Promise<Family[]> => {
    const live = loose.filter(({ real }) => !real || !isUndeployed(real));
    const roots = rootsOf(repository, deployed, live, options.namespace);
    const families: Family[] = [];
    for (const isLikelyDeployed of [false, true]) {
      const covered = coveredBy(families);
      const due = roots.filter(
        (root) => root.isLikelyDeployed === isLikelyDeployed && !isCovered(root, covered),
      );
      families.push(...(await Promise.all(due.map((root) => familyOf(root, covered)))));
    }
    return families;
  };
  const cleanUp = (): void => {
    programs.stopAll();
    scratch.remove();
  };
  const families = withoutDeployedRoots(await withCleanUp(buildAll, cleanUp));

  const covered = coveredBy(families);
  const plain = loose.filter(({ real }) => !real || !covered.has(real));
  const uncovered = new Set(plain.map(({ real }) => real));
  const unreached = deployed.filter(({ files }) => files.some((file) => uncovered.has(file)));
  const claimed = new Set<string | undefined>(unreached.flatMap(({ files }) => files));
  const unclaimed = repository.plainBatches(
    plain.filter(({ real }) => !claimed.has(real)),
    isUndeployed,
  );
  const batches: Batch[] = [
    ...unclaimed.batches,
    ...batchesUnder(unreached, plain, repository, options.namespace),
    ...families.flatMap(({ root, own, batches }) =>
      own && !own.isLoose && !isCovered(root, covered)
        ? [{ ...own, isLoose: root.isLikelyDeployed }, ...batches]
        : batches,
    ),
    ...publishedComponents(repository, covered),
  ];
  for (const item of batches.flatMap(({ items }) => items)) item.faults = shared.faults.get(item.manifest);
  const { errors, skipped } = repository.troubleApartFrom((role) => role !== 'loose');
  const hide = hiderOf(secrets);
  const built = batches.flatMap(({ items }) => items.flatMap(({ file }) => file ?? []));
  return {
    batches,
    files: [...new Set([...plain.map(({ source }) => source.file), ...built])],
    errors: [...errors, ...distinct(families.flatMap(({ errors }) => errors))].map((error) => ({
      ...error,
      message: hide(error.message),
      ...('cause' in error && error.cause && { cause: hide(error.cause) }),
    })),
    skipped: [
      ...families.flatMap((family) => family.skipped ?? []),
      ...unusedIn(repository, covered).filter(({ file }) => !built.includes(file)),
      ...skipped,
    ],
    undecided: distinct(families.flatMap(({ undecided }) => undecided)),
    unbuilt: families.some(({ errors }) => errors.length > 0)
      ? resourcesApartFrom(repository, new Set(built))
      : [],
    notices: [...unclaimed.notices, ...shared.notices].map(hide),
    isPartial: families.some(({ skipped, undecided }) => skipped ?? undecided.length > 0),
    hide,
  };
}

/** What several clusters share fails alike in each. */
function distinct<T>(entries: readonly T[]): T[] {
  return [...new Map(entries.map((entry) => [JSON.stringify(entry), entry])).values()];
}

/** The objects of kustomizations, as written, in the files that no build has given. */
function resourcesApartFrom(
  { roots, kustomizations, disk }: Repository,
  built: ReadonlySet<string>,
): KubeObject[] {
  return roots
    .flatMap((root) => kustomizations.resourcesOf(root))
    .filter(({ file }) => !built.has(disk.shown(file)))
    .flatMap(({ file, changers }) =>
      disk.manifestsIn(file).map(({ object }) => movedTo(namespaceSetBy(changers), object) ?? object),
    )
    .filter((object) => !isDeployer(object) || deploysChart(object));
}

/** A Component that nothing here includes is for others to, and cannot be built alone. */
function publishedComponents(
  { tree, roots, kustomizations, disk }: Repository,
  covered: ReadonlySet<string>,
): Batch[] {
  const used = new Set(kustomizations.treeOf(...roots));
  return tree
    .filter((one) => one.isComponent && !used.has(one))
    .flatMap((one) => kustomizations.resourcesOf(one))
    .filter(({ file }) => !covered.has(file))
    .map(({ file }) => undeployedBatch(disk.manifestsIn(file).map(itemOf)));
}

function unusedIn(repository: Repository, covered: ReadonlySet<string>): Plan['skipped'] {
  const built = new Set([...covered, ...repository.roots.map(({ file }) => file)]);
  const isOfKustomization = (real: string): boolean =>
    /^(part|resource|kustomization)$/.test(repository.roleOf(real));
  return [...repository.found]
    .filter((real) => isOfKustomization(real) && !built.has(real))
    .map((real) => ({
      file: repository.disk.shown(real),
      reason: 'a part of a kustomization that no build uses',
    }));
}

function coveredBy(families: readonly Family[]): Set<string> {
  return new Set(families.flatMap(({ covered }) => [...covered]));
}

function isCovered({ files }: Root, covered: ReadonlySet<string>): boolean {
  return files.every((file) => covered.has(file));
}

/** By itself such a root lacks the namespace, the patches and the values that its deployer gives it. */
function withoutDeployedRoots(families: readonly Family[]): Family[] {
  const kept = new Set(families);
  for (const family of families) {
    const isByOther = (file: string): boolean =>
      [...kept].some((other) => other !== family && other.covered.has(file));
    if (family.root.files.every(isByOther)) kept.delete(family);
  }
  return [...kept];
}

/** Takes Secrets' values, and the passwords of URLs, out of a text. */
function hiderOf(secrets: ReadonlySet<string>): (text: string) => string {
  const longestFirst = [...secrets]
    .filter(({ length }) => length >= SHORTEST_SECRET)
    .sort((first, second) => second.length - first.length);
  return (text) =>
    longestFirst
      .reduce((hidden, secret) => hidden.replaceAll(secret, '***'), text)
      .replace(/(?<=https?:\/\/)[^\s/@]+@/g, '***@');
}
