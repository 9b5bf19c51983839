// Toerail's five promises and a change of policy. The demo, the smoke test and the kind targets all play these.

export interface Step {
  story: string;
  /** In manifests/. */
  file: string;
  outcome: 'refused' | 'warned' | 'admitted';
  /** What kubectl must print. */
  says?: RegExp;
  /** What the stored object must carry. */
  annotations?: Record<string, string>;
  /** The first and last minor release of Kubernetes on which the step can be shown. Default: all. */
  releases?: [number, number];
}

export interface Scenario {
  title: string;
  steps: Step[];
}

export const LAST_WITH_PSP = 24;

/** The chart's values. The built-in webhook rules cannot know of an example's custom resource. */
export const VALUES = {
  failurePolicy: 'Fail',
  webhook: { extraRules: [{ apiGroups: ['example.com'], resources: ['queues'] }] },
};

export const SCENARIOS: Scenario[] = [
  {
    title: '1. An API version that will not survive the next upgrade',
    steps: [
      {
        story: 'Kubernetes 1.24 still serves this disruption budget. 1.25 does not.',
        file: 'budget-v1beta1.yaml',
        outcome: 'refused',
        says: /is invalid: apiVersion: \[toerail\/removed-api\] .*1\.25.*\n +fix: .*policy\/v1\b/,
        releases: [24, 24],
      },
      {
        story: 'Kubernetes 1.21 still serves this Ingress. 1.22 does not.',
        file: 'ingress-v1beta1.yaml',
        outcome: 'refused',
        says: /\[toerail\/removed-api\] .*1\.22.*\n +fix: .*networking\.k8s\.io\/v1\b/,
        releases: [21, 21],
      },
      { story: 'A budget in the version that lasts goes in.', file: 'budget-v1.yaml', outcome: 'admitted' },
      {
        story: "This custom resource's CRD marks its version as deprecated.",
        file: 'queue-v1alpha1.yaml',
        outcome: 'warned',
        says: /Warning: \[toerail\/deprecated-api\] .*example\.com\/v1alpha1/,
      },
    ],
  },
  {
    title: '2. Route weights that the mesh will reject later',
    steps: [
      {
        story: 'The cluster stores this OCI route table, and the mesh fails it afterwards.',
        file: 'routes-stock.yaml',
        outcome: 'warned',
        says: /Warning: \[toerail\/route-weights\] spec\.routeRules\[0\]\.httpRoute.*total 90/,
      },
      { story: 'Weights that total 100 pass in silence.', file: 'routes-reviews.yaml', outcome: 'admitted' },
    ],
  },
  {
    title: '3. A Helm hook that deadlocks under Argo CD',
    steps: [
      {
        story: 'CockroachDB is healthy only after this Job, which Argo CD runs only once it is healthy.',
        file: 'cockroachdb-init.yaml',
        outcome: 'warned',
        says: /Warning: \[toerail\/argocd-hook\] .*cannot change Argo CD's ordering/,
        annotations: { 'argocd.argoproj.io/hook': 'Sync', 'argocd.argoproj.io/sync-wave': '0' },
      },
    ],
  },
  {
    title: '4. A workload whose pods would never be created',
    steps: [
      {
        story: "This Deployment's ServiceAccount may use no PodSecurityPolicy.",
        file: 'web.yaml',
        outcome: 'refused',
        says: /\[toerail\/psp-access\] ServiceAccount web .*\n +fix: kubectl .*tenant/,
        releases: [0, LAST_WITH_PSP],
      },
      { story: 'Make the grant.', file: 'web-grant.yaml', outcome: 'admitted', releases: [0, LAST_WITH_PSP] },
      {
        story: 'The same Deployment goes in.',
        file: 'web.yaml',
        outcome: 'admitted',
        releases: [0, LAST_WITH_PSP],
      },
    ],
  },
  {
    title: '5. Pods that would start without their mesh proxy',
    steps: [
      {
        story: 'These pods ask for the OCI proxy, but the injector ignores their namespace.',
        file: 'cart.yaml',
        outcome: 'refused',
        says: /\[toerail\/sidecar-injection\] .*oci-sm-proxy.*\n +fix: kubectl label /,
      },
    ],
  },
  {
    title: 'A policy changes the verdict, with no restart',
    steps: [
      {
        story: 'A policy with a slip in it is refused.',
        file: 'policy-misspelt.yaml',
        outcome: 'refused',
        says: /\[toerail\/policy\] .*route-weights/,
      },
      { story: 'This one says "route-weights: deny".', file: 'policy.yaml', outcome: 'admitted' },
      {
        story: 'Weights of 60 and 30 drew a warning above. Now they are refused.',
        file: 'routes-prices.yaml',
        outcome: 'refused',
        says: /is invalid: .*\[toerail\/route-weights\] .*total 90/,
      },
    ],
  },
];
