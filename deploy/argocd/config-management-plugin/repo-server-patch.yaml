# Adds the plugin's sidecar to Argo CD. Replace YOUR_IMAGE with the one built from the Dockerfile here, then:
#
#   kubectl -n argocd patch deployment argocd-repo-server --patch-file repo-server-patch.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: argocd-repo-server
spec:
  template:
    spec:
      containers:
        - name: toerail
          image: YOUR_IMAGE
          command: [/var/run/argocd/argocd-cmp-server]
          securityContext:
            runAsNonRoot: true
            runAsUser: 999
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: var-files
              mountPath: /var/run/argocd
            - name: plugins
              mountPath: /home/argocd/cmp-server/plugins
            # Its own, so that it cannot read the repo-server's copies of other repositories.
            - name: toerail-tmp
              mountPath: /tmp
      volumes:
        - name: toerail-tmp
          emptyDir: {}
