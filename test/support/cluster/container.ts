// Stands in for the kubelet: runs a pod's container as a local process.
import { join } from 'node:path';
import { BUNDLE } from '../cli.ts';
import { eventually } from '../eventually.ts';
import { kubeconfigFor } from './api.ts';
import type { Cluster } from './cluster.ts';

const ACCOUNT_MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

export interface Pod {
  metadata: { name: string; namespace: string };
  spec: any;
}

/** The files of a Secret or ConfigMap volume. Like the kubelet, it waits for the object to exist. */
async function filesOf(cluster: Cluster, namespace: string, { secret, configMap }: any) {
  const path = secret ? `secrets/${secret.secretName}` : `configmaps/${configMap.name}`;
  const data: Record<string, string> = await eventually(
    path,
    async () => (await cluster.request('GET', `/api/v1/namespaces/${namespace}/${path}`)).body.data,
  );
  return Object.entries(data).map(([name, content]) => ({
    name,
    content: Buffer.from(content, secret ? 'base64' : 'utf8'),
  }));
}

async function tokenOf(cluster: Cluster, { metadata, spec }: Pod): Promise<string> {
  const path = `/api/v1/namespaces/${metadata.namespace}/serviceaccounts/${spec.serviceAccountName}/token`;
  const { body } = await cluster.request('POST', path, { spec: { expirationSeconds: 86_400 } });
  if (!body.status?.token) throw new Error(`no token for ${spec.serviceAccountName}: ${body.message}`);
  return body.status.token;
}

/**
 * Starts the pod's first container with its own arguments, environment, volumes and ServiceAccount.
 * Mount paths move under `root`. `moreArgs` come last, and so override its own.
 */
export async function startContainer(cluster: Cluster, pod: Pod, moreArgs: string[] = []) {
  const { workspace } = cluster;
  const { name, namespace } = pod.metadata;
  const [container] = pod.spec.containers;
  const folder = join('pods', namespace, name);
  const root = join(workspace.folder, folder);

  const mounts = [ACCOUNT_MOUNT];
  for (const mount of container.volumeMounts ?? []) {
    if (mount.mountPath === ACCOUNT_MOUNT) continue;
    mounts.push(mount.mountPath);
    const volume = pod.spec.volumes.find((candidate: any) => candidate.name === mount.name);
    for (const file of await filesOf(cluster, namespace, volume))
      workspace.write(join(folder, mount.mountPath, file.name), file.content);
  }
  const tokenFile = workspace.write(join(folder, ACCOUNT_MOUNT, 'token'), await tokenOf(cluster, pod));
  workspace.write(join(folder, ACCOUNT_MOUNT, 'ca.crt'), cluster.ca());

  const relocate = (text: string) =>
    mounts.reduce((moved, path) => moved.replaceAll(path, root + path), text);
  const fields: Record<string, string> = { 'metadata.name': name, 'metadata.namespace': namespace };
  const env = Object.fromEntries(
    (container.env ?? []).map(({ name, value, valueFrom }: any) => [
      name,
      relocate(value ?? fields[valueFrom.fieldRef.fieldPath]),
    ]),
  );
  const args = [...(container.args ?? []).map(relocate), ...moreArgs];

  // The image's entry point is the bundle, and its only other program is node.
  const entryPoint = container.command?.slice(1) ?? [BUNDLE];
  const api = new URL(cluster.server);
  const daemon = workspace.start(process.execPath, [...entryPoint, ...args], {
    KUBECONFIG: workspace.write(
      join(folder, 'kubeconfig'),
      kubeconfigFor(cluster.server, cluster.caFile, { tokenFile }),
    ),
    KUBERNETES_SERVICE_HOST: api.hostname,
    KUBERNETES_SERVICE_PORT: api.port,
    ...env,
  });
  return { daemon, root, tokenFile };
}

/** Writes the status that a kubelet would. */
export async function reportStatus(cluster: Cluster, { metadata }: Pod, phase: string) {
  const conditions = [{ type: 'Ready', status: phase === 'Running' ? 'True' : 'False' }];
  const path = `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/status`;
  await cluster.request('PATCH', path, { status: { phase, conditions } });
}
