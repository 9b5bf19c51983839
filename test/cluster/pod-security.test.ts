import t from 'tap';
import { needsCluster, startCluster } from '../support/cluster/index.ts';
import { createAll, runtimeClasses } from '../support/pods/differential.ts';
import { comparePodSecurity } from '../support/pods/pod-security-differential.ts';

t.test('Kubernetes 1.34', needsCluster('1.34'), async (t) => {
  const cluster = await startCluster({ version: '1.34' });
  t.teardown(cluster.stop);
  await createAll(cluster, runtimeClasses);

  await t.test('Pod Security verdicts are predicted', (t) => comparePodSecurity(t, cluster, 1000));
});
