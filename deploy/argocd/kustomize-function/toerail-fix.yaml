# A KRM function. Copy this file beside a kustomization.yaml and list it under `transformers`, then:
#
#   kustomize build --enable-alpha-plugins --enable-exec
#
# Without --enable-exec, Kustomize skips the function and says nothing. `toerail` must be on the PATH.
apiVersion: toerail/v1
kind: Fix
metadata:
  name: toerail-fix
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: toerail
        args: [fix]
