export function disruptionBudget(apiVersion: string): string {
  return `apiVersion: ${apiVersion}
kind: PodDisruptionBudget
metadata:
  name: istiod
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: istiod
`;
}

export function autoscalerOf(targetApiVersion: string): string {
  return `apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  maxReplicas: 6
  scaleTargetRef:
    apiVersion: ${targetApiVersion}
    kind: Deployment
    name: web
`;
}
