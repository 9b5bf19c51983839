// Without --render: judges what the files alone decide, and says what is left.
import { dirname } from 'node:path';
import { isLocalConfig } from '../delivery/marks.ts';
import { groupBy, memoized } from '../kube/indexing.ts';
import { groupOf, type KubeObject } from '../kube/object.ts';
import { isClusterScoped } from '../kube/scope.ts';
import type { InputFile } from '../manifests/inputs.ts';
import { bringsCrds } from '../graph/references/crd-installers.ts';
import { counted, someOf } from '../util/phrases.ts';
import { type Batch, type Item, itemOf, NO_NAMESPACE, type Plan, undeployedBatch } from './plan.ts';
import { chartFileIn } from './helm/charts.ts';
import type { DeployedFolder } from './deployed-folders.ts';
import { destinationOf, isDeployer, maySpareStoredFields, nameOfDeployer } from './deployers.ts';
import { textAt } from './files/fields.ts';
import { type Kustomization, namespaceSetBy } from './kustomize/kustomizations.ts';
import { patchesIn, patchesOf } from './kustomize/patches.ts';
import type { Repository } from './repository.ts';
import { type Changer, isPlain, mayChange, movedTo } from './kustomize/reshaping.ts';
import { undeployedIn } from './undeployed.ts';

const NOT_BUILT = 'its kustomization or chart is not built; --render builds it';

/** Files that are applied together. */
interface Unit extends Pick<Batch, 'namespace' | 'cluster'> {
  members: { file: string; changers: Changer[] }[];
  /** Its objects are those of the files, so they can be judged as they will be applied. */
  isWhole: boolean;
  maySpareStoredFields?: boolean;
  /** The kustomization or file by which it is known. */
  top?: string;
}

export function planUnbuilt(
  repository: Repository,
  deployed: readonly DeployedFolder[],
  namespace?: string,
): Plan {
  const { inputs, disk } = repository;
  const judged = inputs.files.filter(({ real }) => /^(loose|resource|chart)$/.test(repository.roleOf(real)));
  const read = new Map(judged.flatMap((file) => (file.real ? [[file.real, file]] : [])));
  const units = unitsOf(repository, deployed, repository.roots);
  const inUnits = new Set(units.flatMap(({ members }) => members.map(({ file }) => file)));

  const rest = groupBy(judged, ({ real }) =>
    real && inUnits.has(real) ? undefined : repository.roleOf(real) === 'loose',
  );
  // What is left of the others belongs to a chart, or to a component that nothing here includes.
  const orphans = (rest.get(false) ?? []).flatMap(({ manifests }) => manifests.map(itemOf));
  const isUndeployed = undeployedIn(repository, deployed);
  const plain = repository.plainBatches(rest.get(true) ?? [], isUndeployed);
  const batches: Batch[] = [
    ...plain.batches,
    ...units.flatMap((unit) => {
      const own = batchesOf({ ...unit, namespace: unit.namespace ?? namespace }, read, repository);
      return unit.top && isUndeployed(unit.top) ? undeployedBatch(own.flatMap(({ items }) => items)) : own;
    }),
    ...orphans.map((item) => ({
      items: [item],
      whyIncomplete: NOT_BUILT,
      namespace,
      isUnplaced: !namespace,
    })),
  ];

  const unbuilt = [
    ...repository.roots.map(({ file }) => ({
      file: disk.shown(file),
      kind: 'kustomization',
      name: 'this kustomization',
    })),
    ...repository.rootCharts.map((folder) => ({
      file: disk.shown(chartFileIn(folder)),
      kind: 'chart',
      name: 'this chart',
    })),
    ...judged.flatMap(({ source, manifests }) =>
      manifests
        .filter(({ object }) => isDeployer(object))
        .map(({ object }) => ({
          file: source.file,
          kind: object.kind === 'Kustomization' ? 'Flux Kustomization' : object.kind,
          name: `what ${nameOfDeployer(object)} deploys`,
        })),
    ),
  ];
  const kinds = [...groupBy(unbuilt, ({ kind }) => kind)].map(([kind, all]) => counted(all.length, kind));
  const { errors, skipped } = repository.troubleApartFrom(
    (role, isNamed) => role === 'part' || (role === 'kustomization' && !isNamed),
  );
  const listed = new Set(unbuilt.map(({ file }) => file));
  return {
    batches: withDefinitions(batches, judged),
    files: judged.map(({ source }) => source.file),
    errors: [
      ...errors,
      ...repository.tree.flatMap(({ error }) =>
        error && !errors.some(({ file }) => file === error.file)
          ? { file: error.file, line: error.line, message: error.reason }
          : [],
      ),
    ],
    skipped: [
      ...unbuilt.map(({ file, name }) => ({ file, reason: `${name} is not built; --render builds it` })),
      ...inputs.found
        .filter(({ real }) => repository.roleOf(real) === 'part')
        .map(({ path }) => ({ file: path, reason: 'a part of a kustomization, not an object' })),
      ...skipped.filter(({ file }) => !listed.has(file)),
    ],
    notices: [
      ...plain.notices,
      ...(kinds.length === 0 ? [] : [`not built, so not fully checked: ${someOf(kinds, 5)}; add --render`]),
    ],
    undecided: [],
    isPartial: unbuilt.length > 0,
  };
}

/** A CRD in any of the files, or what may bring one, counts for its objects, in whichever batch they are. */
function withDefinitions(batches: readonly Batch[], judged: readonly InputFile[]): Batch[] {
  const objects = judged.flatMap(({ manifests }) => manifests.map(({ object }) => object));
  const installers = objects.filter(bringsCrds);
  const definitions = groupBy(objects, ({ kind, spec }) =>
    /^(CustomResourceDefinition|APIService)$/.test(kind) ? textAt(spec, 'group') : undefined,
  );
  return batches.map((batch) => {
    const groups = new Set(batch.items.map(({ object }) => groupOf(object.apiVersion)));
    const wanted = [...groups].flatMap((group) => definitions.get(group) ?? []);
    return {
      ...batch,
      implied: [...wanted, ...(batch.whyIncomplete ? installers : []), ...(batch.implied ?? [])],
    };
  });
}

/** Plain files that something deploys, which --render has not built from this checkout. */
export function batchesUnder(
  deployed: readonly DeployedFolder[],
  files: readonly InputFile[],
  repository: Repository,
  namespace?: string,
): Batch[] {
  const read = new Map(files.map((file) => [file.real, file]));
  return unitsOf(repository, deployed, []).flatMap((unit) =>
    batchesOf({ ...unit, namespace: unit.namespace ?? namespace }, read, repository),
  );
}

/** One for each folder that Flux or Argo CD deploys, and for each of the roots that neither does. */
function unitsOf(
  repository: Repository,
  folders: readonly DeployedFolder[],
  roots: readonly Kustomization[],
): Unit[] {
  const { kustomizations, disk } = repository;
  const changerOf = memoized((one: Kustomization) => ({ fields: one.fields, patches: patchesOf(one, disk) }));
  const isWhole = (one: Kustomization): boolean =>
    kustomizations.treeOf(one).every((other) => isPlain(other) && !other.includesMore && !other.error);
  const membersOf = (one: Kustomization, outer: Changer[]): Unit['members'] =>
    kustomizations
      .resourcesOf(one)
      .map(({ file, changers }) => ({ file, changers: [...outer, ...changers.map(changerOf)] }));

  const deployed = new Set<Kustomization>();
  const byDeployers = folders
    .filter(({ folder }) => !repository.charts.in(folder))
    .map(({ deployer, from, files, changes, namespace }): Unit => {
      // Which components it adds, and what those do, takes a build to tell.
      const fields = { ...changes, transformers: changes.components };
      const outer = [{ fields, patches: patchesIn(changes, () => undefined) }];
      const inner = files.map((file) => kustomizations.in(dirname(file)));
      for (const one of inner) if (one) deployed.add(one);
      return {
        members: files.flatMap((file, at) =>
          inner[at] ? membersOf(inner[at], outer) : { file, changers: outer },
        ),
        isWhole: isPlain({ fields }) && inner.every((one) => !one || isWhole(one)),
        maySpareStoredFields: maySpareStoredFields(deployer),
        top: files[0],
        namespace,
        cluster: `${dirname(from)} ${destinationOf(deployer)}`,
      };
    });
  const others = roots.filter((root) => !deployed.has(root));
  return [
    ...byDeployers,
    ...others.map((root) => ({ members: membersOf(root, []), isWhole: isWhole(root), top: root.file })),
  ];
}

function batchesOf(
  unit: Unit,
  read: ReadonlyMap<string | undefined, InputFile>,
  { disk }: Repository,
): Batch[] {
  const { members, namespace, cluster } = unit;
  const items: Item[] = [];
  const implied: KubeObject[] = [];
  let { isWhole } = unit;
  for (const { file, changers } of members) {
    const setNamespace = namespaceSetBy(changers);
    for (const manifest of read.get(file)?.manifests ?? (isWhole ? disk.manifestsIn(file) : [])) {
      if (isLocalConfig(manifest.object)) continue;
      const moved = movedTo(setNamespace, manifest.object);
      isWhole &&= moved !== undefined;
      const object = moved ?? {
        ...manifest.object,
        metadata: { ...manifest.object.metadata, namespace: setNamespace },
      };
      const doubt: Item['doubt'] = (path, rule) =>
        mayChange(changers, object, path) ||
        ((rule?.comparesWithStored ?? rule?.heedsIgnoredFields) && unit.maySpareStoredFields)
          ? NOT_BUILT
          : undefined;
      if (read.has(file)) items.push({ ...itemOf(manifest), object, doubt });
      else implied.push(object);
    }
  }
  const isUnplaced = namespace === undefined;
  if (!isWhole)
    return items.map((item) => ({ items: [item], whyIncomplete: NOT_BUILT, namespace, isUnplaced }));

  const lacksNamespace = ({ object: { apiVersion, kind, metadata } }: Item): boolean =>
    isUnplaced && !metadata.namespace && !isClusterScoped(groupOf(apiVersion), kind);
  const byLack = groupBy(items, lacksNamespace);
  return [
    { items: byLack.get(false) ?? [], implied, namespace, cluster },
    { items: byLack.get(true) ?? [], whyIncomplete: NO_NAMESPACE, isUnplaced },
  ].filter((batch) => batch.items.length > 0);
}
