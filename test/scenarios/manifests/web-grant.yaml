apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: web, namespace: shop }
roleRef: { apiGroup: rbac.authorization.k8s.io, kind: Role, name: tenant }
subjects:
  - { kind: ServiceAccount, name: web, namespace: shop }
