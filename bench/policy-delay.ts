// How long a changed policy takes to change verdicts.
// It is timed from before the ConfigMap is written until a real API server's request gets the new verdict.
import { installToerail, policyConfigMap, startCluster } from '../test/support/cluster/index.ts';
import { badCanary } from '../test/support/deployments.ts';
import { eventually } from '../test/support/eventually.ts';
import { median, type Row } from './support/figures.ts';

const LIMIT_MS = 2000;
const CHANGES = 21;
const POLICY = '/api/v1/namespaces/toerail/configmaps/test';
const TRY_INGRESS = '/apis/networking.k8s.io/v1/namespaces/default/ingresses?dryRun=All';

export async function policyRows(): Promise<Row[]> {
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
    const worst = Math.max(...times);
    return [
      {
        measure: 'From a change of policy to the new verdict',
        toerail: `${median(times)} ms at the median`,
        against: '',
        result: `${worst} ms at worst`,
        target: `≤ ${LIMIT_MS} ms`,
        isMet: worst <= LIMIT_MS,
      },
    ];
  } finally {
    await cluster.stop();
  }
}
