// How long a changed policy takes to change verdicts: `npx tsx bench/policy-delay.ts`. Fails past 2 s.
// It is timed from before the ConfigMap is written until a real API server's request gets the new verdict.
import { fileURLToPath } from 'node:url';
import { installToerail, policyConfigMap, startCluster } from '../test/support/cluster/index.ts';
import { badCanary } from '../test/support/deployments.ts';
import { eventually } from '../test/support/eventually.ts';

const LIMIT_MS = 2000;
const CHANGES = 21;
const POLICY = '/api/v1/namespaces/toerail/configmaps/test';
const TRY_INGRESS = '/apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All';

export async function measurePolicyDelay(): Promise<{ medianMs: number; worstMs: number; limitMs: number }> {
  const cluster = await startCluster({ controllers: false });
  try {
    const toerail = await installToerail(cluster, { values: { failurePolicy: 'Fail' } });
    await toerail.setPolicy('');
    const times: number[] = [];
    while (times.length < CHANGES) {
      const [action, status] = times.length % 2 === 0 ? ['deny', 422] : ['warn', 201];
      const start = performance.now();
      await cluster.request('PUT', POLICY, policyConfigMap({ rules: { 'route-weights': action } }, 'test'));
      await eventually('the new verdict', async () => {
        return (await cluster.request('POST', TRY_INGRESS, badCanary('web'))).status === status;
      });
      times.push(Math.round(performance.now() - start));
    }
    const medianMs = times.toSorted((a, b) => a - b)[CHANGES >> 1] ?? NaN;
    return { medianMs, worstMs: Math.max(...times), limitMs: LIMIT_MS };
  } finally {
    await cluster.stop();
  }
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const { medianMs, worstMs } = await measurePolicyDelay();
  console.log(`median: ${medianMs} ms; worst: ${worstMs} ms; limit: ${LIMIT_MS} ms`);
  process.exitCode = worstMs > LIMIT_MS ? 1 : 0;
}
