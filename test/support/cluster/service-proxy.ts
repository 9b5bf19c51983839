// Stands in for kube-proxy. It runs in the test's own process, so a test must not block its event loop.
import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import type { Cluster } from './cluster.ts';

/** Sends each new connection to the next ready port. Open connections stay where they are. */
export async function startServiceProxy(clusterIP: string, port: number, readyPorts: () => number[]) {
  const clients = new Set<Socket>();
  let turn = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const ports = readyPorts();
    if (ports.length === 0) return void client.resetAndDestroy();
    const backend = connect({ host: '127.0.0.1', port: ports[turn++ % ports.length]!, noDelay: true });
    clients.add(client);
    client.pipe(backend).pipe(client);
    backend.on('error', () => client.destroy());
    client.on('error', () => backend.destroy());
    client.on('close', () => {
      clients.delete(client);
      backend.destroy();
    });
  });
  await once(server.listen(port, clusterIP), 'listening');

  return () => {
    server.close();
    for (const client of clients) client.destroy();
  };
}

/** The controllers give no endpoint to a pod without a node, which would make the Service look dead. */
export async function addEndpoint(cluster: Cluster, { metadata: { name, namespace, uid } }: any) {
  await cluster.request('POST', `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`, {
    metadata: {
      generateName: `${name}-`,
      labels: { 'kubernetes.io/service-name': name },
      ownerReferences: [{ apiVersion: 'v1', kind: 'Service', name, uid }],
    },
    addressType: 'IPv4',
    // An endpoint may not be a loopback address. This one is reserved for documentation, and is never dialled.
    endpoints: [{ addresses: ['192.0.2.1'], conditions: { ready: true } }],
  });
}
