// Raw requests to an API server. Tests do not use Toerail's own client, so that they cannot share its bugs.
import type { IncomingHttpHeaders } from 'node:http';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';

interface ApiResponse {
  status: number;
  headers: IncomingHttpHeaders;
  /** Parsed, if it is JSON. */
  body: any;
  warnings: string[];
}

export function apiRequester(server: string, ca: () => Buffer, token: string) {
  /** PATCH is a merge patch unless `headers` names another content type. */
  return (method: string, path: string, body?: unknown, headers: Record<string, string> = {}) =>
    new Promise<ApiResponse>((resolve, reject) => {
      const options = {
        method,
        ca: ca(),
        signal: AbortSignal.timeout(120_000),
        headers: {
          authorization: `Bearer ${token}`,
          'content-type': method === 'PATCH' ? 'application/merge-patch+json' : 'application/json',
          ...headers,
        },
      };
      request(server + path, options, (response) => {
        text(response)
          .then((content) => ({
            status: response.statusCode!,
            headers: response.headers,
            body: response.headers['content-type']?.includes('json') ? JSON.parse(content) : content,
            warnings: (response.headersDistinct.warning ?? []).map((warning) =>
              warning.replace(/^299 - "(.*)"$/, '$1').replaceAll(/\\(.)/g, '$1'),
            ),
          }))
          .then(resolve, reject);
      })
        .on('error', reject)
        .end(body === undefined || typeof body === 'string' ? body : JSON.stringify(body));
    });
}

export function kubeconfigFor(
  server: string,
  caFile: string,
  user: { token: string } | { tokenFile: string },
) {
  return JSON.stringify({
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name: 'loopback', cluster: { server, 'certificate-authority': caFile } }],
    users: [{ name: 'user', user }],
    contexts: [{ name: 'loopback', context: { cluster: 'loopback', user: 'user' } }],
    'current-context': 'loopback',
  });
}
