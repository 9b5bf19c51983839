// What some tests need beside the node: CoreDNS, Traefik and docker-registry, as processes in its sandbox.
import { freePort, toolPath } from '../cluster/index.ts';
import type { NodeCluster } from './node.ts';
import { NODE_ADDRESS } from './sandbox.ts';

export const TRAEFIK_PORT = 8000;
export const LOGIN = { username: 'ada', password: 'open-sesame' };
const BCRYPT_OF_PASSWORD = '$2b$04$5gGCKxTYJxYsMqT6ijXgve6rVmCWmaLbaY1c7QRhNvlZ.EIZRcfOO';

export async function startDns({ sandbox, kubeconfig }: NodeCluster) {
  const config = `cluster.local {\n bind ${NODE_ADDRESS}\n kubernetes cluster.local {\n  kubeconfig ${kubeconfig} loopback\n  ttl 1\n }\n}\n`;
  const daemon = sandbox.start(toolPath('coredns'), ['-conf', sandbox.write('Corefile', config)]);
  await daemon.until('CoreDNS', async () => {
    const lookUp = ['nslookup', '-type=a', 'kubernetes.default.svc.cluster.local', NODE_ADDRESS];
    return (await sandbox.run('busybox', lookUp)).status === 0;
  });
}

/** Gives a function that asks Traefik for a host's front page, and gives the status. */
export async function startTraefik({ sandbox, server, token, caFile }: NodeCluster) {
  const daemon = sandbox.start(toolPath('traefik'), [
    '--global.checknewversion=false',
    '--global.sendanonymoususage=false',
    '--providers.providersthrottleduration=100ms',
    `--entrypoints.web.address=127.0.0.1:${TRAEFIK_PORT}`,
    ...['kubernetesingress', 'kubernetesgateway', 'kubernetescrd'].flatMap((provider) =>
      Object.entries({ endpoint: server, token, certauthfilepath: caFile }).map(
        ([key, value]) => `--providers.${provider}.${key}=${value}`,
      ),
    ),
  ]);
  async function statusOf(host: string) {
    const get = ['wget', '-S', '-Y', 'off', '-O', '/dev/null', `--header=Host: ${host}`];
    const { stderr } = await sandbox.run('busybox', [...get, `http://127.0.0.1:${TRAEFIK_PORT}/`]);
    return Number(/HTTP\/1\.\d (\d+)/.exec(stderr)?.[1]);
  }
  await daemon.until('Traefik', () => statusOf('nobody.test'));
  return statusOf;
}

/** Gives its host, which is the same inside the node and outside. All registries of a node hold the same images. */
export async function startRegistry({ sandbox, reach }: NodeCluster, { isPrivate = false } = {}) {
  const port = await freePort();
  const path = sandbox.write('htpasswd', `${LOGIN.username}:${BCRYPT_OF_PASSWORD}\n`);
  const config = {
    version: 0.1,
    storage: { filesystem: { rootdirectory: '/var/lib/registry' } },
    http: { addr: `127.0.0.1:${port}` },
    ...(isPrivate && { auth: { htpasswd: { realm: 'test', path } } }),
  };
  const file = sandbox.write(`registry-${port}.yaml`, JSON.stringify(config));
  const daemon = sandbox.start(toolPath('registry', 'docker-registry'), ['serve', file]);
  await daemon.until('the registry', () => daemon.logs().includes('listening on'));
  await reach(port);
  return `localhost:${port}`;
}
