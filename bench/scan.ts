// How a scan's time and memory grow with a cluster: node --import tsx bench/scan.ts [OBJECTS...]
// The API server is a stand-in that makes its pages on demand, so the figures are Toerail's alone.
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { BUNDLE, run } from '../test/support/cli.ts';

const NAMESPACES = 200;
const REPORT_USAGE =
  'data:text/javascript,process.on("exit",()=>console.error(JSON.stringify(process.resourceUsage())))';

const env = Array.from({ length: 40 }, (_, index) => ({ name: `SETTING_${index}`, value: 'x'.repeat(60) }));
const container = { name: 'app', image: 'app:1', env };

function deployment(index: number): object {
  const labels = { app: `app-${index}` };
  return {
    metadata: {
      name: labels.app,
      namespace: `team-${index % NAMESPACES}`,
      managedFields: [{ manager: 'helm', apiVersion: 'apps/v1', time: '2026-01-01T00:00:00Z' }],
    },
    spec: {
      selector: { matchLabels: labels },
      template: { metadata: { labels }, spec: { containers: [container] } },
    },
  };
}

function answerTo({ pathname, searchParams }: URL, objects: number): object {
  const page = (count: number, itemAt: (index: number) => object): object => {
    const start = Number(searchParams.get('continue'));
    const length = Math.min(Number(searchParams.get('limit')), count - start);
    return {
      metadata: { continue: start + length < count ? String(start + length) : undefined },
      items: Array.from({ length }, (_, index) => itemAt(start + index)),
    };
  };
  const labels = { 'pod-security.kubernetes.io/enforce': 'baseline' };
  const deployments = {
    name: 'deployments',
    kind: 'Deployment',
    namespaced: true,
    verbs: ['list', 'delete'],
  };
  if (pathname === '/version') return { minor: '34' };
  if (pathname === '/apis') return { groups: [{ versions: [{ groupVersion: 'apps/v1' }] }] };
  if (pathname === '/apis/apps/v1') return { resources: [deployments] };
  if (pathname === '/apis/apps/v1/deployments') return page(objects, deployment);
  if (pathname === '/api/v1/namespaces') {
    return page(NAMESPACES, (index) => ({ metadata: { name: `team-${index}`, labels } }));
  }
  return { metadata: {}, items: [] };
}

const folder = mkdtempSync(join(tmpdir(), 'toerail-'));
const sizes = process.argv.length > 2 ? process.argv.slice(2).map(Number) : [10_000, 50_000, 100_000];
for (const objects of sizes) {
  let requests = 0;
  const server = createServer(({ url = '' }, response) => {
    requests++;
    response.end(JSON.stringify(answerTo(new URL(url, 'http://localhost'), objects)));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const cluster = {
    server: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    'insecure-skip-tls-verify': true,
  };
  const kubeconfig = join(folder, 'kubeconfig');
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      clusters: [{ name: 'bench', cluster }],
      users: [{ name: 'bench', user: {} }],
      contexts: [{ name: 'bench', context: { cluster: 'bench', user: 'bench' } }],
      'current-context': 'bench',
    }),
  );
  const args = ['--import', REPORT_USAGE, BUNDLE, 'scan', '--kubeconfig', kubeconfig];
  const { status, stdout, stderr, output } = await run(process.execPath, args);
  server.close();
  if (status !== 0) throw new Error(output);
  const usage = JSON.parse(stderr.trim().split('\n').at(-1) ?? '') as NodeJS.ResourceUsage;
  const seconds = ((usage.userCPUTime + usage.systemCPUTime) / 1e6).toFixed(1);
  console.log(
    `${seconds} s of CPU, ${Math.round(usage.maxRSS / 1024)} MiB, ${requests} requests: ${stdout.trim()}`,
  );
}
rmSync(folder, { recursive: true });
