// The parts of Argo CD's Application and ApplicationSet that decide what is rendered.
import type { PathSegments } from '../../kube/field-path.ts';
import { isRecord, type KubeObject, type Metadata } from '../../kube/object.ts';

export interface HelmParameter {
  name?: string;
  value?: string;
  forceString?: boolean;
}

export interface Source {
  repoURL?: string;
  chart?: string;
  path?: string;
  targetRevision?: string;
  helm?: {
    values?: string;
    valuesObject?: unknown;
    valueFiles?: string[];
    parameters?: HelmParameter[];
    fileParameters?: { name?: string }[];
  };
  kustomize?: { patches?: { patch?: string }[] };
  directory?: unknown;
  plugin?: unknown;
}

interface ApplicationSpec {
  source?: Source;
  sources?: Source[];
  sourceHydrator?: unknown;
}

interface ApplicationSetSpec {
  template?: { metadata?: Metadata; spec?: ApplicationSpec };
  templatePatch?: string;
  generators?: unknown[];
}

export interface SyncedResource {
  group?: string;
  kind?: string;
  namespace?: string;
  name?: string;
  hook?: boolean;
  hookType?: string;
  hookPhase?: string;
  syncPhase?: string;
}

interface ApplicationStatus {
  sourceType?: string;
  sourceTypes?: string[];
  resources?: SyncedResource[];
  summary?: { images?: string[] };
  operationState?: {
    phase?: string;
    message?: string;
    startedAt?: string;
    operation?: { sync?: { resources?: unknown[]; syncStrategy?: { apply?: unknown } } };
    syncResult?: { resources?: SyncedResource[] };
  };
}

/** An Application or an ApplicationSet. */
export interface Application extends KubeObject<ApplicationSpec & ApplicationSetSpec, ApplicationStatus> {
  operation?: unknown;
}

export interface PlacedSource {
  source: Source;
  path: PathSegments;
  /** What Argo CD found at the source's path when it last rendered it. */
  renderedAs?: string;
}

/** The sources in force: `sources` overrides `source`, and a hydrator overrides both. */
export function sourcesOf({ kind, spec, status }: Application): PlacedSource[] {
  const isSet = kind === 'ApplicationSet';
  const application = isSet ? spec?.template?.spec : spec;
  const path = isSet ? ['spec', 'template', 'spec'] : ['spec'];
  if (!application || application.sourceHydrator) return [];
  const { source, sources } = application;
  const all = sources?.length
    ? sources.map((listed, index) => ({
        source: listed,
        path: [...path, 'sources', index],
        renderedAs: status?.sourceTypes?.[index],
      }))
    : [{ source, path: [...path, 'source'], renderedAs: status?.sourceType }];
  return all.filter((placed) => isRecord(placed.source)) as PlacedSource[];
}
