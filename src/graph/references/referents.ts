// The kinds that references lead to.
import { appProjects } from '../../facts/app-projects.ts';
import { claims, storageClasses, volumes } from '../../facts/claims.ts';
import { configMaps, secrets } from '../../facts/configuration.ts';
import { CUSTOM_RESOURCES, customType, objectsOfType } from '../../facts/custom-resources.ts';
import type { Fact, Need } from '../../facts/fact.ts';
import { gateways, listenerSets } from '../../facts/gateway-api.ts';
import { ingressClasses } from '../../facts/ingress-classes.ts';
import { catalogSources } from '../../facts/olm.ts';
import { priorityClasses, runtimeClasses } from '../../facts/pod-classes.ts';
import { clusterRoles, roles } from '../../facts/rbac.ts';
import { serviceAccounts } from '../../facts/service-accounts.ts';
import { services } from '../../facts/services.ts';
import { daemonSets, workloads } from '../../facts/workloads.ts';

export interface Referent {
  group: string;
  kind: string;
  /** A kind that only a policy names has none: its CRD says how to read it. */
  fact?: Fact;
  /** What a rule declares in order to read it, where that is not the fact. */
  need?: Need;
  /** Completes "create it with ...", where an empty one would end the finding and cure nothing. */
  content?: string;
  /** Tools apply it before what names it, so a lone write that misses it is told at once. */
  comesFirst?: boolean;
  /** The names that every cluster has, or gets by itself. */
  builtIn?: readonly string[];
  /** The keys of those, where they are always the same. */
  builtInKeys?: ReadonlyMap<string, string[]>;
  /** Kubernetes keeps names that start so for objects of its own, which a snapshot may leave out. */
  reserved?: string;
  /** The platform sets it up beforehand, so it does not arrive with an application. */
  isPlatform?: boolean;
  /** Many objects name one, as routes do a Gateway, so one that is in use may still be the one that was meant. */
  isShared?: boolean;
  /** Its operator always brings one, so a cluster with none has yet to get the operator. */
  comesWithOperator?: boolean;
}

export function referent(fact: Fact, more?: Partial<Referent>): Referent {
  return { group: fact.group, kind: fact.kind, fact, ...more };
}

/** `id` is `Kind.group`. The server may list the groups of `CUSTOM_RESOURCES`, and is granted any other kind by name. */
export function custom(id: string, versions: string, more?: Partial<Referent>): Referent {
  const type = customType(id, versions);
  const { group, resource } = type;
  const isGranted = CUSTOM_RESOURCES.grants.some((grant) => grant.group === group);
  const need = isGranted
    ? CUSTOM_RESOURCES
    : { id: `${resource}.${group}`, grants: [{ group, resource, verbs: ['list'] }] };
  return referent(objectsOfType(type), { need, ...more });
}

export const CONFIG_MAP = referent(configMaps, {
  content: 'the settings that its readers expect',
  comesFirst: true,
  // Istio and OpenShift put theirs in every namespace.
  builtIn: ['kube-root-ca.crt', 'istio-ca-root-cert', 'openshift-service-ca.crt'],
  builtInKeys: new Map([['kube-root-ca.crt', ['ca.crt']]]),
});
export const SECRET = referent(secrets, { comesFirst: true, content: 'the values that its readers expect' });
export const CLAIM = referent(claims, { comesFirst: true });
export const VOLUME = referent(volumes);
export const SERVICE = referent(services);
export const SERVICE_ACCOUNT = referent(serviceAccounts, {
  comesFirst: true,
  content: 'the rights that its pods need',
  builtIn: ['default'],
});

export const STORAGE_CLASS = referent(storageClasses, { comesFirst: true, isPlatform: true });
// Kustomize puts these two after what names them.
export const INGRESS_CLASS = referent(ingressClasses, { isPlatform: true });
export const RUNTIME_CLASS = referent(runtimeClasses, {
  isPlatform: true,
  content: 'a handler that the nodes have',
});
export const PRIORITY_CLASS = referent(priorityClasses, {
  comesFirst: true,
  builtIn: ['system-cluster-critical', 'system-node-critical'],
  isPlatform: true,
});

export const ROLE = referent(roles, {
  builtIn: ['extension-apiserver-authentication-reader'],
  reserved: 'system:',
});
export const CLUSTER_ROLE = referent(clusterRoles, {
  builtIn: ['cluster-admin', 'admin', 'edit', 'view', 'system:auth-delegator'],
  reserved: 'system:',
});

export const SCALE_TARGETS = [
  'Deployment',
  'StatefulSet',
  'Rollout',
  'ReplicaSet',
  'ReplicationController',
].map((kind) => referent(workloads.get(kind) as Fact));
export const DAEMON_SET = referent(daemonSets);

export const GATEWAY = referent(gateways, { isShared: true });
export const LISTENER_SET = referent(listenerSets, { isShared: true });
export const CATALOG_SOURCE = referent(catalogSources, { isShared: true, comesFirst: true });
export const ISSUER = custom('Issuer.cert-manager.io', 'v1');
export const CLUSTER_ISSUER = custom('ClusterIssuer.cert-manager.io', 'v1', { isShared: true });
export const APP_PROJECT = referent(appProjects, {
  need: CUSTOM_RESOURCES,
  builtIn: ['default'],
  isShared: true,
});
export const ISTIO_GATEWAY = custom('Gateway.networking.istio.io', 'v1 v1beta1');
export const OCI_DEPLOYMENT = custom('VirtualDeployment.servicemesh.oci.oracle.com', 'v1beta1');
export const OCI_SERVICE = custom('VirtualService.servicemesh.oci.oracle.com', 'v1beta1');
export const VIRTUAL_NODE = custom('VirtualNode.appmesh.k8s.aws', 'v1beta2');
export const REVISION = custom('Revision.serving.knative.dev', 'v1');
export const traefikServiceOf = (group: string): Referent => custom(`TraefikService.${group}`, 'v1alpha1');
