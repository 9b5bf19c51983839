// Which catalogued charts a source of an Application renders, and with which tool.
import { isDeepStrictEqual } from 'node:util';
import { type Application, type PlacedSource, sourcesOf } from './application.ts';
import { catalogueOf, chartOfSource, helmNameOf } from './charts.ts';
import type { Chart, HookOptions } from './hook-options.ts';

export const HELM_CHART = 'toerail/helm-chart';
export const KUSTOMIZE_CHART = 'toerail/kustomize-chart';

export function annotationOf({ metadata, spec }: Application, key: string): string | undefined {
  const value: unknown = metadata.annotations?.[key] ?? spec?.template?.metadata?.annotations?.[key];
  // Only the generated Application knows what a template becomes.
  return typeof value === 'string' && !value.includes('{{') ? value.trim() : undefined;
}

export function chartNamed(options: HookOptions, name: string | undefined): Chart | undefined {
  return catalogueOf(options).find((chart) => chart.name === name && !chart.staysPostSync);
}

export class SourceCharts {
  readonly sources: readonly PlacedSource[];
  readonly #helmSources: ReadonlySet<PlacedSource>;
  readonly #kustomizeSources: ReadonlySet<PlacedSource>;
  readonly #oldSources: readonly PlacedSource[] | undefined;

  constructor(
    private readonly application: Application,
    old: Application | undefined,
    private readonly options: HookOptions,
  ) {
    this.sources = sourcesOf(application);
    this.#helmSources = new Set(this.sources.filter(mayBeHelm));
    this.#kustomizeSources = new Set(this.sources.filter(mayBeKustomize));
    this.#oldSources = old && sourcesOf(old);
  }

  byHelm(placed: PlacedSource): { chart: Chart; optedIn: boolean } | undefined {
    if (!this.#helmSources.has(placed)) return undefined;
    const { source } = placed;
    const named = this.#namedBy(HELM_CHART);
    const names = [source.chart, source.path?.split('/').at(-1), source.repoURL?.split('/').at(-1)];
    // A `helm` field breaks a source of another type, so an opt-in reaches only the source that it must mean.
    if (named && (this.#helmSources.size === 1 || names.includes(helmNameOf(named)))) {
      return { chart: named, optedIn: true };
    }
    const chart = chartOfSource(catalogueOf(this.options), source);
    return chart && { chart, optedIn: false };
  }

  /** The charts that it may render. `isNamed` is false if nothing that the user wrote says so. */
  byKustomize(placed: PlacedSource): { charts: Chart[]; optedIn: boolean; isNamed: boolean } | undefined {
    if (!this.#kustomizeSources.has(placed)) return undefined;
    const isDeclared = Boolean(placed.source.kustomize);
    const isKnown = isDeclared || (placed.renderedAs === 'Kustomize' && !this.#hasMoved(placed));
    const named = this.#namedBy(KUSTOMIZE_CHART);
    if (named && (this.#kustomizeSources.size === 1 || isKnown)) {
      return { charts: [named], optedIn: true, isNamed: true };
    }
    if (!isKnown) return undefined;

    const { metadata, status } = this.application;
    const written = [metadata.name, placed.source.path];
    const seen = [...(status?.resources ?? []).map(({ name }) => name), ...(status?.summary?.images ?? [])];
    // A patch that matches nothing is harmless. A new `kustomize` field is not: it outlives the kustomization.
    const charts = this.options.kustomizeCharts
      .flatMap((name) => chartNamed(this.options, name) ?? [])
      .filter((chart) => isDeclared || mention([...written, ...seen], chart));
    return { charts, optedIn: false, isNamed: charts.some((chart) => mention(written, chart)) };
  }

  #namedBy(annotation: string): Chart | undefined {
    return chartNamed(this.options, annotationOf(this.application, annotation));
  }

  /** The status describes the source as it was before this update. */
  #hasMoved({ source, path }: PlacedSource): boolean {
    if (!this.#oldSources) return false;
    const before = this.#oldSources.find((old) => isDeepStrictEqual(old.path, path))?.source;
    return (['repoURL', 'path', 'targetRevision'] as const).some(
      (field) => before?.[field] !== source[field],
    );
  }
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

function mayBeKustomize({ source, renderedAs = 'Kustomize' }: PlacedSource): boolean {
  if (source.chart || source.helm || source.directory || source.plugin) return false;
  return Boolean(source.kustomize || (source.path && renderedAs === 'Kustomize'));
}

/** The operator of the same product is another chart. */
function mention(texts: readonly (string | undefined)[], chart: Chart): boolean {
  const name = helmNameOf(chart);
  return texts.some((text) => text?.includes(name) && !text.includes('operator'));
}
