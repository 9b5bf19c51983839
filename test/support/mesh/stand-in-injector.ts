// No mesh runs here. This answers for its injector, on loopback, with the containers that the real one adds.
import { once } from 'node:events';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { issueAuthority, issueLeaf } from '../../../src/tls/issue.ts';
import { container } from '../pods/manifests.ts';

const DAY = 86_400_000;

const initContainer = (name: string, add: string[]) =>
  container({ name, securityContext: { capabilities: { add } } });

/** By the first part of the name of the Service that the real webhook calls. */
const ADDITIONS = {
  istiod: { proxy: 'istio-proxy', init: initContainer('istio-init', ['NET_ADMIN', 'NET_RAW']) },
  linkerd: { proxy: 'linkerd-proxy', init: initContainer('linkerd-init', ['NET_ADMIN', 'NET_RAW']) },
  operator: { proxy: 'oci-sm-proxy', init: initContainer('init', ['NET_ADMIN']) },
};

export async function startInjector() {
  const authority = await issueAuthority(Date.now(), DAY);
  const state = { isUp: true, usesCni: false };

  const server = createServer(
    await issueLeaf(authority, 'localhost', Date.now(), DAY),
    async (request, reply) => {
      // A controller's request may be half sent when the test ends.
      const review: any = await json(request).catch(() => undefined);
      if (!review || !state.isUp) return void reply.writeHead(503).end();
      const service = request.url!.slice(1).split('?')[0];
      const { proxy, init } = ADDITIONS[service.split('-')[0]];
      const patch = [
        // The image tells a test which injector was called.
        { op: 'add', path: '/spec/containers/-', value: { name: proxy, image: `localhost/${service}` } },
        { op: 'add', path: '/spec/initContainers', value: state.usesCni ? [] : [init] },
      ];
      const response = {
        uid: review.request.uid,
        allowed: true,
        patchType: 'JSONPatch',
        patch: btoa(JSON.stringify(patch)),
      };
      reply
        .setHeader('content-type', 'application/json')
        .end(JSON.stringify({ ...review, request: undefined, response }));
    },
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;

  return {
    state,
    /** The same webhook configuration, calling this server in place of its Service. */
    standingInFor: (configuration: any, more?: object) => ({
      ...configuration,
      webhooks: configuration.webhooks.map((webhook: any) => ({
        ...webhook,
        timeoutSeconds: 30,
        clientConfig: {
          url: `https://localhost:${port}/${webhook.clientConfig.service.name}`,
          caBundle: btoa(authority.cert),
        },
        ...more,
      })),
    }),
    stop() {
      server.close().closeAllConnections();
    },
  };
}
