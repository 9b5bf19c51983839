import type { V1SELinuxOptions } from '@kubernetes/client-node';
import type { KubeObject } from '../kube/object.ts';
import { defineFact, identity, keepKeys } from './fact.ts';

/** A bound that is left out is zero. */
export interface Range {
  min?: number;
  max?: number;
}

export interface IdStrategy {
  rule?: string;
  ranges?: Range[];
}

export interface PspSpec {
  privileged?: boolean;
  allowPrivilegeEscalation?: boolean;
  defaultAllowPrivilegeEscalation?: boolean;
  readOnlyRootFilesystem?: boolean;
  allowedCapabilities?: string[];
  defaultAddCapabilities?: string[];
  requiredDropCapabilities?: string[];
  allowedProcMountTypes?: string[];
  hostNetwork?: boolean;
  hostPID?: boolean;
  hostIPC?: boolean;
  hostPorts?: Range[];
  volumes?: string[];
  allowedHostPaths?: { pathPrefix?: string; readOnly?: boolean }[];
  allowedFlexVolumes?: { driver: string }[];
  allowedCSIDrivers?: { name: string }[];
  runAsUser?: IdStrategy;
  runAsGroup?: IdStrategy;
  fsGroup?: IdStrategy;
  supplementalGroups?: IdStrategy;
  seLinux?: { rule?: string; seLinuxOptions?: V1SELinuxOptions };
  allowedUnsafeSysctls?: string[];
  forbiddenSysctls?: string[];
  runtimeClass?: { allowedRuntimeClassNames?: string[] };
}

export type Psp = KubeObject<PspSpec>;

export const podSecurityPolicies = defineFact<Psp>({
  id: 'pod-security-policies',
  group: 'policy',
  versions: ['v1beta1'],
  kind: 'PodSecurityPolicy',
  resource: 'podsecuritypolicies',
  namespaced: false,
  source: 'watch',
  project: (policy) => ({
    ...identity(policy, {
      labels: keepKeys(policy.metadata.labels, /^app\.kubernetes\.io\/name$/),
      annotations: keepKeys(
        policy.metadata.annotations,
        /^(seccomp|apparmor)\.security\.\w+\.kubernetes\.io\//,
      ),
    }),
    spec: policy.spec,
  }),
});

export const ADMITTED_BY_ANNOTATION = 'kubernetes.io/psp';

/** Policies are stored whether or not the plugin is on. Only its mark on a pod shows that it is. */
export const samplePods = defineFact<KubeObject>({
  id: 'sample-pods',
  group: '',
  versions: ['v1'],
  kind: 'Pod',
  resource: 'pods',
  namespaced: true,
  source: 'watch',
  sample: true,
  metadataOnly: true,
  project: (pod) =>
    identity(pod, {
      creationTimestamp: pod.metadata.creationTimestamp,
      annotations: keepKeys(pod.metadata.annotations, /^kubernetes\.io\/psp$/),
    }),
});
