# The last release with PodSecurityPolicy, and with beta APIs that the next release removes.
# Until system-psp.yaml is applied, the cluster's own pods cannot be created.
apiVersion: kind.x-k8s.io/v1alpha4
kind: Cluster
nodes:
  - role: control-plane
    image: kindest/node:v1.24.17
    kubeadmConfigPatches:
      - |
        kind: ClusterConfiguration
        apiServer:
          extraArgs:
            enable-admission-plugins: NodeRestriction,PodSecurityPolicy
