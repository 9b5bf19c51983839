# Admits the pods of kind itself and of cert-manager. Toerail's chart brings its own policy.
apiVersion: policy/v1beta1
kind: PodSecurityPolicy
metadata:
  name: system
  annotations:
    seccomp.security.alpha.kubernetes.io/allowedProfileNames: "*"
spec:
  privileged: true
  allowedCapabilities: ["*"]
  volumes: ["*"]
  hostNetwork: true
  hostPID: true
  hostIPC: true
  hostPorts: [{ min: 0, max: 65535 }]
  runAsUser: { rule: RunAsAny }
  seLinux: { rule: RunAsAny }
  fsGroup: { rule: RunAsAny }
  supplementalGroups: { rule: RunAsAny }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: { name: system-psp }
rules:
  - { apiGroups: [policy], resources: [podsecuritypolicies], resourceNames: [system], verbs: [use] }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: { name: system-psp }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: system-psp }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:nodes" }
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:local-path-storage" }
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:cert-manager" }
---
# Not cluster-wide: the controllers' accounts are in this group, and every workload would be admitted on their rights.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: system-psp, namespace: kube-system }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: system-psp }
subjects:
  - { apiGroup: rbac.authorization.k8s.io, kind: Group, name: "system:serviceaccounts:kube-system" }
