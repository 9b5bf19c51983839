import { run } from './cli.ts';
import { CHART, must, toolPath } from './cluster/index.ts';
import { objectsOf } from './judge.ts';

/** Values that turn on every optional object. */
export const EVERYTHING = {
  policy: { targetVersion: '1.36' },
  webhook: { extraRules: [{ apiGroups: ['example.com'], resources: ['queues'] }] },
  writeStorm: { enabled: true },
  scan: { enabled: true },
  serviceMonitor: { enabled: true },
  prometheusRule: { enabled: true },
  networkPolicy: { enabled: true, webhookFrom: [{ ipBlock: { cidr: '10.0.0.0/28' } }] },
  priorityClassName: 'system-cluster-critical',
};

/** `helm template`, with values as an object or as YAML. */
export function tryRender(
  values: object | string = {},
  { version = '1.34.0', helm = 3, release = 'toerail' } = {},
) {
  const args = ['template', release, CHART, '--namespace=toerail', `--kube-version=${version}`, '--values=-'];
  const input = typeof values === 'string' ? values : JSON.stringify(values);
  return run(toolPath(helm === 3 ? 'helm-3' : 'helm-4'), args, { input });
}

export async function render(...args: Parameters<typeof tryRender>) {
  const { stdout: text } = await must(tryRender(...args));
  const objects = objectsOf(text);
  const all = (kind: string) => objects.filter((object) => object.kind === kind);
  const webhooks = objects.flatMap((object) => object.webhooks ?? []);
  return { text, objects, webhooks, all, one: (kind: string) => all(kind)[0] };
}
