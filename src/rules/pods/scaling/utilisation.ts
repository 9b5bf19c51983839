// The utilisation targets of an autoscaler, in any version of its API.
import { type Autoscaler, type Metric, METRICS_ANNOTATION } from '../../../facts/scaling.ts';

export interface UtilisationTarget {
  /** In the autoscaler. */
  path: string;
  resource: string;
  /** Set where the metric reads one container alone. */
  container?: string;
}

export interface Metrics {
  targets: UtilisationTarget[];
  /** Of every type. */
  count: number;
}

export function metricsOf({ apiVersion, metadata, spec = {} }: Autoscaler): Metrics {
  const isV1 = apiVersion === 'autoscaling/v1';
  const metrics = isV1 ? annotatedMetrics(metadata.annotations?.[METRICS_ANNOTATION]) : (spec.metrics ?? []);
  const targets = metrics.flatMap((metric, index): UtilisationTarget[] => {
    const source = metric.type === 'ContainerResource' ? metric.containerResource : metric.resource;
    const isUtilisation =
      (source?.target?.averageUtilization ?? source?.targetAverageUtilization) &&
      !source?.target?.averageValue;
    if (!source?.name || !isUtilisation) return [];
    const path = isV1 ? `metadata.annotations[${METRICS_ANNOTATION}]` : `spec.metrics[${index}]`;
    return [{ path, resource: source.name, container: source.container }];
  });
  // With no metric at all, the API server supplies a target of 80% CPU.
  if (metrics.length > 0 && !(isV1 && spec.targetCPUUtilizationPercentage))
    return { targets, count: metrics.length };
  const path = isV1 ? 'spec.targetCPUUtilizationPercentage' : 'spec.metrics';
  return { targets: [...targets, { path, resource: 'cpu' }], count: metrics.length + 1 };
}

/** The API server ignores an annotation that it cannot read. */
function annotatedMetrics(annotation = '[]'): Metric[] {
  try {
    const metrics: unknown = JSON.parse(annotation);
    return Array.isArray(metrics) ? (metrics as Metric[]) : [];
  } catch {
    return [];
  }
}
