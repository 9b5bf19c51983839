apiVersion: servicemesh.oci.oracle.com/v1beta1
kind: VirtualServiceRouteTable
metadata: { name: prices, namespace: shop }
spec:
  compartmentId: ocid1.compartment.oc1..example
  virtualService: { ref: { name: prices } }
  routeRules:
    - httpRoute:
        destinations:
          - { virtualDeployment: { ref: { name: prices-v1 } }, weight: 60 }
          - { virtualDeployment: { ref: { name: prices-v2 } }, weight: 30 }
