// The labels and annotations by which Helm, Argo CD and Flux know their objects, and what to leave in place.
import type { KubeObject } from '../kube/object.ts';
import { hasSyncOption, TRACKING_ID } from './argocd.ts';

export const DEPLOYMENT_MARKS =
  /^(helm\.sh\/resource-policy|app\.kubernetes\.io\/instance|argocd\.argoproj\.io\/(tracking-id|instance|sync-options)|(kustomize|helm)\.toolkit\.fluxcd\.io\/(name|namespace|prune))$/;

export const RESOURCE_POLICY = 'helm.sh/resource-policy';
export const CONFIRM_DELETE = 'toerail/confirm-delete';

export function isDeleteConfirmed({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[CONFIRM_DELETE] === 'true';
}

/** `helm uninstall` and Argo CD leave it behind. */
export function isKeptByHelm({ metadata }: KubeObject): boolean {
  return String(metadata.annotations?.[RESOURCE_POLICY]).trim().toLowerCase() === 'keep';
}

/** Whether it stays when the rest of its application is deleted or pruned. */
export function outlivesApplication(object: KubeObject): boolean {
  const { labels, annotations } = object.metadata;
  const prune = 'kustomize.toolkit.fluxcd.io/prune';
  return (
    isKeptByHelm(object) ||
    hasSyncOption(object, 'Delete=false') ||
    hasSyncOption(object, 'Prune=false') ||
    (labels?.[prune] ?? annotations?.[prune]) === 'disabled'
  );
}

/** By whichever way Argo CD is set to track its objects. */
export function argoCdApplicationOf({ metadata: { labels, annotations } }: KubeObject): string | undefined {
  const id: unknown = annotations?.[TRACKING_ID];
  if (typeof id === 'string') return id.split(':')[0];
  return labels?.['argocd.argoproj.io/instance'] ?? labels?.['app.kubernetes.io/instance'];
}

/** Its Kustomization or HelmRelease. */
export function fluxOwnerOf({ metadata: { labels = {} } }: KubeObject): string | undefined {
  const tool = ['helm', 'kustomize'].find((name) => labels[`${name}.toolkit.fluxcd.io/name`]);
  return (
    tool &&
    `${tool} ${labels[`${tool}.toolkit.fluxcd.io/namespace`]}/${labels[`${tool}.toolkit.fluxcd.io/name`]}`
  );
}

/** A file for tools to read, which Kustomize and kpt leave out of what they apply. */
export function isLocalConfig({ metadata }: KubeObject): boolean {
  return String(metadata.annotations?.['config.kubernetes.io/local-config'] ?? false) !== 'false';
}
