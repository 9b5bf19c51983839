const object = (apiVersion: string, kind: string, namespace: string) => (name: string, spec: object) => ({
  apiVersion,
  kind,
  metadata: { name, namespace },
  spec,
});

const source = (kind: string) => object('source.toolkit.fluxcd.io/v1', kind, 'shop');

export const helmRepository = source('HelmRepository');
export const ociRepository = source('OCIRepository');
export const gitRepository = source('GitRepository');
export const helmRelease = object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'shop');

export const fluxKustomization = (name: string, spec: object) =>
  object(
    'kustomize.toolkit.fluxcd.io/v1',
    'Kustomization',
    'shop',
  )(name, {
    sourceRef: { kind: 'GitRepository', name: 'flux-system' },
    ...spec,
  });

export const application = (name: string, spec: object) =>
  object(
    'argoproj.io/v1alpha1',
    'Application',
    'argocd',
  )(name, { destination: { namespace: 'shop' }, ...spec });

export const chartFrom = (kind: string, name: string, chart: string, version?: string) => ({
  chart: { spec: { chart, version, sourceRef: { kind, name } } },
});

export const configMap = (name: string, data: object) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name, namespace: 'shop' },
  data,
});

export const applicationSet = (name: string, generators: object[], template: object, more = {}) =>
  object('argoproj.io/v1alpha1', 'ApplicationSet', 'argocd')(name, { generators, template, ...more });

/** It copies the folder `apps` into the ExternalArtifact of that name. */
export const COPIER_OF_APPS = object(
  'source.extensions.fluxcd.io/v1beta1',
  'ArtifactGenerator',
  'shop',
)('split', {
  sources: [{ alias: 'all', kind: 'GitRepository', name: 'flux-system' }],
  artifacts: [{ name: 'apps', copy: [{ from: '@all/apps/**', to: '@artifact/' }] }],
});
