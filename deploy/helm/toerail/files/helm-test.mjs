// Passes if the API server refuses a dry run of a broken policy, which takes every link of the chain:
// the webhook configuration, the network, the certificate and a ready replica.
import { readFileSync } from 'node:fs';

const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port, NAMESPACE, TOKEN_FILE } = process.env;
const server = `https://${host.includes(':') ? `[${host}]` : host}:${port}`;

const response = await fetch(`${server}/api/v1/namespaces/${NAMESPACE}/configmaps?dryRun=All`, {
  method: 'POST',
  headers: { authorization: `Bearer ${readFileSync(TOKEN_FILE, 'utf8')}`, 'content-type': 'application/json' },
  body: JSON.stringify({
    metadata: { generateName: 'helm-test-', labels: { 'toerail/policy': 'true' } },
    data: { 'policy.yaml': 'rules: { no-such-rule: deny }' },
  }),
});
const { message = 'The API server admitted a broken policy, so it cannot reach Toerail.' } = await response.json();
console.log(message);
process.exitCode = message.includes('[toerail/policy]') ? 0 : 1;
