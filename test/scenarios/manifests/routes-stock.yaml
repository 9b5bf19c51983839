apiVersion: servicemesh.oci.oracle.com/v1beta1
kind: VirtualServiceRouteTable
metadata: { name: stock, namespace: shop }
spec:
  compartmentId: ocid1.compartment.oc1..example
  virtualService: { ref: { name: stock } }
  routeRules:
    - httpRoute:
        destinations:
          - { virtualDeployment: { ref: { name: stock-v1 } }, weight: 60 }
          - { virtualDeployment: { ref: { name: stock-v2 } }, weight: 30 }
