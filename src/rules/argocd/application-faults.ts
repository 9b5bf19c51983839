import { isDeepStrictEqual } from 'node:util';
import yaml from 'js-yaml';
import { applyEdits } from '../../engine/edits.ts';
import type { Fault } from '../../engine/finding.ts';
import type { Context } from '../../engine/rule.ts';
import { formatPath } from '../../kube/field-path.ts';
import { controllerOf } from '../../kube/object.ts';
import { didYouMean } from '../../text/nearest.ts';
import { type Application, type PlacedSource, sourcesOf } from './application.ts';
import { catalogueOf, chartOfSource, helmNameOf } from './charts.ts';
import { helmRemedy, overridingParameter } from './helm-source.ts';
import { parseValueKey } from './helm-values.ts';
import type { Chart, HookOptions } from './hook-options.ts';
import { kustomizeRemedy } from './kustomize-source.ts';
import type { Change, Remedy, Situation } from './remedy.ts';

type ApplicationContext = Context<HookOptions, Application>;

const HELM_CHART = 'toerail/helm-chart';
const HELM_PREFIX = 'toerail/helm-values-prefix';
const KUSTOMIZE_CHART = 'toerail/kustomize-chart';
const BOOKKEEPING_ANNOTATIONS = ['argocd.argoproj.io/refresh', 'notified.notifications.argoproj.io'];
const PARENT_LABELS = ['app.kubernetes.io/instance', 'argocd.argoproj.io/instance'];

/** An Application has no status subresource, so Argo CD's own bookkeeping arrives as ordinary updates. */
export const NOT_BOOKKEEPING =
  'object == null || oldObject == null || object.?spec != oldObject.?spec || ' +
  '(object.?status == oldObject.?status && object.?operation == oldObject.?operation)';

export function* faultsOfApplication(context: ApplicationContext): Iterable<Fault> {
  const { object, subject, options } = context;
  const old = subject.oldObject;
  const keepsSpec = old !== undefined && isDeepStrictEqual(object.spec, old.spec);
  if (keepsSpec && !isDeepStrictEqual(bookkeepingOf(object), bookkeepingOf(old))) return;

  const catalogue = catalogueOf(options);
  for (const key of [HELM_CHART, KUSTOMIZE_CHART]) {
    const name = annotationOf(object, key);
    if (name === undefined || chartNamed(catalogue, name)) continue;
    const names = catalogue.filter((chart) => !chart.staysPostSync).map((chart) => chart.name);
    yield {
      path: formatPath(['metadata', 'annotations', key]),
      message: `${JSON.stringify(name)} is not among the charts that Toerail can fix, so the annotation does nothing`,
      fix: `${didYouMean(name, names)} Otherwise add the chart to the policy, under rules.argocd-hook.charts`,
      warnOnly: true,
    };
  }

  const sources = sourcesOf(object);
  for (const placed of sources) {
    const fault = helmFault(context, placed, sources) ?? kustomizeFault(context, placed, sources);
    if (fault) yield keepsSpec ? { ...fault, warnOnly: true } : fault;

    const overriding = old && overridingParameter(placed.source);
    if (!overriding) continue;
    yield {
      path: formatPath([...placed.path, 'helm', 'parameters']),
      message: `the parameter ${overriding} beats what the values now set there, so that setting does nothing`,
      fix: 'remove the parameter from the live object; if Toerail added it, it will not come back',
      warnOnly: true,
    };
  }
}

function bookkeepingOf({ status, operation, metadata }: Application): unknown[] {
  return [status, operation, ...BOOKKEEPING_ANNOTATIONS.map((key) => metadata.annotations?.[key])];
}

function annotationOf({ metadata, spec }: Application, key: string): string | undefined {
  const value: unknown = metadata.annotations?.[key] ?? spec?.template?.metadata?.annotations?.[key];
  // Only the generated Application knows what a template becomes.
  return typeof value === 'string' && !value.includes('{{') ? value.trim() : undefined;
}

function chartNamed(catalogue: readonly Chart[], name: string | undefined): Chart | undefined {
  return catalogue.find((chart) => chart.name === name && !chart.staysPostSync);
}

function situationOf({ object, subject, argocd }: ApplicationContext, optedIn: boolean): Situation {
  const prefix = optedIn ? annotationOf(object, HELM_PREFIX) : undefined;
  const isTracked = argocd || PARENT_LABELS.some((label) => object.metadata.labels?.[label] !== undefined);
  const isGenerated = controllerOf(object)?.kind === 'ApplicationSet';
  return {
    // An edit to a file changes what the parent compares with, too.
    hasParent: subject.door === 'admission' && isTracked && !isGenerated,
    optedIn,
    valuesPrefix: prefix ? parseValueKey(prefix) : [],
  };
}

/**
 * A `helm` or `kustomize` field forces a source's type, and breaks a source of any other. So an opt-in
 * reaches the sources that `isLikely` picks out, or else the only one that it can mean.
 */
function isMeant(
  placed: PlacedSource,
  possible: PlacedSource[],
  isLikely: (placed: PlacedSource) => boolean,
): boolean {
  return possible.includes(placed) && (possible.length === 1 || isLikely(placed));
}

function mayBeHelm({ source, renderedAs = 'Helm' }: PlacedSource): boolean {
  if (source.kustomize || source.directory || source.plugin) return false;
  return Boolean(
    source.chart ||
    source.helm ||
    (source.path && renderedAs === 'Helm') ||
    source.repoURL?.startsWith('oci://'),
  );
}

function helmFault(
  context: ApplicationContext,
  placed: PlacedSource,
  sources: PlacedSource[],
): Fault | undefined {
  if (!mayBeHelm(placed)) return undefined;
  const catalogue = catalogueOf(context.options);
  const named = chartNamed(catalogue, annotationOf(context.object, HELM_CHART));
  const optedIn =
    named !== undefined &&
    isMeant(placed, sources.filter(mayBeHelm), ({ source }) =>
      [source.chart, source.path?.split('/').at(-1), source.repoURL?.split('/').at(-1)].includes(
        helmNameOf(named),
      ),
    );
  const chart = optedIn ? named : chartOfSource(catalogue, placed.source);
  const remedy = chart && helmRemedy(placed, chart, situationOf(context, optedIn));
  return remedy && faultOf(context, placed, chart.name, remedy);
}

function mayBeKustomize({ source, renderedAs = 'Kustomize' }: PlacedSource): boolean {
  if (source.chart || source.helm || source.directory || source.plugin) return false;
  return Boolean(source.kustomize || (source.path && renderedAs === 'Kustomize'));
}

function kustomizeFault(
  context: ApplicationContext,
  placed: PlacedSource,
  sources: PlacedSource[],
): Fault | undefined {
  if (!mayBeKustomize(placed)) return undefined;
  const { object, subject, options } = context;
  const catalogue = catalogueOf(options);
  const isKnown = (candidate: PlacedSource): boolean =>
    Boolean(candidate.source.kustomize) ||
    (candidate.renderedAs === 'Kustomize' && !hasMoved(context, candidate));

  const named = chartNamed(catalogue, annotationOf(object, KUSTOMIZE_CHART));
  const optedIn = named !== undefined && isMeant(placed, sources.filter(mayBeKustomize), isKnown);
  if (!optedIn && !isKnown(placed)) return undefined;
  const charts = optedIn
    ? [named]
    : options.kustomizeCharts.flatMap((name) => chartNamed(catalogue, name) ?? []);
  const remedy = kustomizeRemedy(placed, charts, situationOf(context, optedIn));
  if (!remedy) return undefined;

  const fault = faultOf(context, placed, charts.map(({ name }) => name).join(' or '), remedy);
  // With no sign of the chart, a patch that matches nothing is harmless, but a mere warning is a false alarm.
  const isHinted =
    optedIn || charts.some((chart) => `${subject.name} ${placed.source.path}`.includes(helmNameOf(chart)));
  return isHinted || (fault.mutates && subject.door === 'admission') ? fault : undefined;
}

/** The status describes the source as it was before this update. */
function hasMoved({ subject: { oldObject } }: ApplicationContext, { source, path }: PlacedSource): boolean {
  if (!oldObject) return false;
  const before = sourcesOf(oldObject).find((old) => isDeepStrictEqual(old.path, path))?.source;
  return (['repoURL', 'path', 'targetRevision'] as const).some((field) => before?.[field] !== source[field]);
}

function setsSourceElsewhere({ spec }: Application): boolean {
  return /\bsources?"?:/.test(`${spec?.templatePatch ?? ''} ${JSON.stringify(spec?.generators ?? [])}`);
}

/** On one line, because that is all that an admission warning has. */
function linesForGit({ at, edits }: Change): string {
  const added = applyEdits<unknown>(
    undefined,
    edits.map(({ path, value }) => ({ path: path.slice(at.length), value })),
  );
  return `in Git, add to ${formatPath(at)}: ${yaml.dump(added, { flowLevel: 0, lineWidth: -1 }).trim()}`;
}

function faultOf(context: ApplicationContext, { path }: PlacedSource, chart: string, remedy: Remedy): Fault {
  const { object, subject, options } = context;
  const deadlock = `Argo CD runs the post-install Job of ${chart} only once the app is healthy, and the app waits for the Job`;
  const fault = {
    path: formatPath(path),
    message: `${deadlock}, so the first sync ${remedy.isCertain ? 'never ends' : 'may never end'}`,
    identity: `${formatPath(path)} ${chart}`,
    warnOnly: !remedy.isCertain,
  };
  if ('advice' in remedy) return { ...fault, fix: remedy.advice };

  const { change } = remedy;
  const fix = linesForGit(change);
  const isOverridden = setsSourceElsewhere(object);
  const obstacle = isOverridden ? 'a generator or templatePatch also sets the source' : change.obstacle;
  if (!options.applications) return { ...fault, fix, warnOnly: fault.warnOnly || isOverridden };
  if (obstacle)
    return { ...fault, message: `${fault.message}; left as it is, because ${obstacle}`, fix, warnOnly: true };
  const message =
    subject.door === 'admission'
      ? `changed so that a post-install Job of ${chart} renders as a Sync hook; in PostSync it would wait for the app that waits for it`
      : fault.message;
  return { ...fault, message, fix, edits: change.edits, mutates: true };
}
