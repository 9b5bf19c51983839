apiVersion: servicemesh.oci.oracle.com/v1beta1
kind: VirtualServiceRouteTable
metadata: { name: reviews, namespace: shop }
spec:
  compartmentId: ocid1.compartment.oc1..example
  virtualService: { ref: { name: reviews } }
  routeRules:
    - httpRoute:
        destinations:
          - { virtualDeployment: { ref: { name: reviews-v1 } }, weight: 60 }
          - { virtualDeployment: { ref: { name: reviews-v2 } }, weight: 40 }
