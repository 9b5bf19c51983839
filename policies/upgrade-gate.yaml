# For the weeks before a cluster upgrade: refuses what would break on the next release or stall its node
# drains. To look further ahead, add targetVersion.
apiVersion: v1
kind: ConfigMap
metadata:
  name: 00-upgrade-gate # policies merge in name order, so your own come later and win
  namespace: toerail
  labels:
    toerail/policy: "true"
data:
  policy.yaml: |
    version: 1
    rules:
      removed-api:
        action: deny
        ratchet: false # an object that exists must move to the new version with its next change
      stale-api-reference: deny
      pdb-blocks-drain: deny
