import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { text } from 'node:stream/consumers';
import { ApiClient } from '../../src/cluster/client.ts';

export interface Call {
  method: string;
  url: URL;
  headers: IncomingMessage['headers'];
  body: any;
  response: ServerResponse;
}

/** For faults that a real API server cannot be made to show on demand. A handler's result is sent as JSON. */
export async function mockApiServer(handle: (call: Call) => unknown) {
  const calls: Call[] = [];
  const server = createServer(async (request, response) => {
    // A request may be half sent when the test ends.
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const { method = '', headers } = request;
    const call = {
      method,
      headers,
      response,
      url: new URL(request.url!, url),
      body: body && JSON.parse(body),
    };
    calls.push(call);
    const answer = await handle(call);
    if (typeof answer === 'number') response.writeHead(answer).end(`{"message":"status ${answer}"}`);
    else if (answer !== undefined) response.end(JSON.stringify(answer));
  });
  await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return {
    url,
    calls,
    client: new ApiClient({ server: new URL(url), options: {} }),
    stop: () => {
      server.closeAllConnections();
      server.close();
    },
  };
}

/** A client with no server behind it, for tests that count or hold back reads. */
export function clientAnswering(request: (method: string, path: string) => Promise<unknown>): any {
  return {
    request,
    requestBytes: async (method, path) => Buffer.from(JSON.stringify(await request(method, path))),
  };
}

export function kubeconfigOf(url: string, user: object = { token: 'token' }): string {
  return JSON.stringify({
    'current-context': 'c',
    contexts: [{ name: 'c', context: { cluster: 'c', user: 'u' } }],
    clusters: [{ name: 'c', cluster: { server: url } }],
    users: [{ name: 'u', user }],
  });
}
