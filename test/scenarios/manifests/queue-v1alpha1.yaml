apiVersion: example.com/v1alpha1
kind: Queue
metadata: { name: orders, namespace: shop }
