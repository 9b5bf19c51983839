// AdmissionReviews as a real API server sends them, with its defaults and managedFields filled in.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import type { Cluster } from '../../test/support/cluster/index.ts';
import { eventually } from '../../test/support/eventually.ts';
import { deployment } from '../../test/support/faults/traffic.ts';
import { newCertificate } from '../../test/support/server.ts';
import { chartObjects, collectionOf, inNamespace, isWorkload } from './corpus.ts';
import { laneOf, webhookFor } from './lanes.ts';

const AS_CONTROLLER = {
  'impersonate-user': 'system:serviceaccount:kube-system:replicaset-controller',
  'impersonate-group': 'system:masters',
};

function podOf({ metadata: { name, namespace }, spec: { template } }: any): object {
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'ReplicaSet', name, uid: randomUUID(), controller: true },
  ];
  const metadata = {
    ...template.metadata,
    name: undefined,
    generateName: `${name}-`,
    namespace,
    ownerReferences,
  };
  return { apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec };
}

/** Each of the charts' workloads whose Pod the lane admits, and that Pod. Also one that must be refused. */
export async function captureReviews(cluster: Cluster): Promise<{ reviews: Buffer[]; bad: Buffer }> {
  let last: Buffer | undefined;
  const certificate = await newCertificate();
  const server = createServer(certificate, async (request, response) => {
    last = await buffer(request);
    const { apiVersion, kind, request: review } = JSON.parse(last.toString());
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ apiVersion, kind, response: { uid: review.uid, allowed: true } }));
  });
  await once(server.listen(0, 'localhost'), 'listening');
  const url = `https://localhost:${(server.address() as AddressInfo).port}`;
  await cluster.apply(webhookFor('toerail', 'capture', { url, caBundle: btoa(certificate.ca) }));

  async function reviewOf(object: object, headers = {}): Promise<Buffer | undefined> {
    last = undefined;
    await cluster.request('POST', `${collectionOf(object)}?dryRun=All`, object, headers);
    return last;
  }

  const inLane = (object: object): object => inNamespace(object, laneOf('toerail'));
  const bad = await eventually('a review', () => reviewOf(inLane(deployment('bad', { hostPID: true }))));
  const reviews: Buffer[] = [];
  for (const workload of chartObjects().filter(isWorkload).map(inLane)) {
    const pair = [await reviewOf(workload), await reviewOf(podOf(workload), AS_CONTROLLER)];
    if (pair.every((review) => review !== undefined)) reviews.push(...pair);
  }
  await cluster.kubectl(['delete', 'validatingwebhookconfiguration', 'capture']);
  server.close().closeAllConnections();
  return { reviews, bad: bad! };
}
