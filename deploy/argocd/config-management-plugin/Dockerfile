# The plugin's sidecar. No image is published, so build your own from the repository's root:
#
#   make build
#   docker build -f deploy/argocd/config-management-plugin/Dockerfile -t YOUR_IMAGE .
#
# Set ARGOCD_VERSION to the one that you run, so that the plugin renders with the same Helm and Kustomize.
ARG ARGOCD_VERSION=v3.5.1
FROM quay.io/argoproj/argocd:${ARGOCD_VERSION} AS argocd

FROM docker.io/library/node:24-slim
COPY --from=argocd /usr/local/bin/helm /usr/local/bin/kustomize /usr/local/bin/
COPY --from=argocd /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY dist/toerail.mjs dist/THIRD-PARTY-NOTICES.txt /opt/toerail/
RUN chmod 755 /opt/toerail/toerail.mjs && ln -s /opt/toerail/toerail.mjs /usr/local/bin/toerail
COPY deploy/argocd/config-management-plugin/plugin.yaml /home/argocd/cmp-server/config/
ENV HOME=/tmp
USER 999
