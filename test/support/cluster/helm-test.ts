import { eventually } from '../eventually.ts';
import type { Cluster } from './cluster.ts';
import { reportStatus, startContainer } from './container.ts';
import type { Toerail } from './toerail.ts';

/** Runs `helm test`, and its pod as a kubelet would. `logs` are the pod's. */
export async function helmTest(cluster: Cluster, { name, namespace }: Toerail, major: 3 | 4) {
  const helm = cluster.helm(major, ['test', name, '--namespace', namespace]);
  const pod = await eventually("the test's pod", async () => {
    const { body } = await cluster.request('GET', `/api/v1/namespaces/${namespace}/pods/${name}-test`);
    return body.status?.phase === 'Pending' && body;
  });
  const { daemon } = await startContainer(cluster, pod);
  const { code } = await daemon.exited;
  await reportStatus(cluster, pod, code === 0 ? 'Succeeded' : 'Failed');
  return { ...(await helm), logs: daemon.logs() };
}
