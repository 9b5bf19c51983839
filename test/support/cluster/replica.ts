import { setTimeout as pause } from 'node:timers/promises';
import type { Cluster } from './cluster.ts';
import { type Pod, startContainer } from './container.ts';
import { freePort, retryingPorts } from './workspace.ts';

const PROBE_PERIOD_MS = 250;

/** Adds up the samples of a metric that carry all of these labels. */
export function metricSum(exposition: string, name: string, labels: Record<string, string> = {}) {
  const wanted = Object.entries(labels).map(([key, value]) => new RegExp(`[{,]${key}="${value}"`));
  return exposition
    .split('\n')
    .filter((line) => line.startsWith(`${name}{`) || line.startsWith(`${name} `))
    .filter((line) => wanted.every((label) => label.test(line)))
    .reduce((sum, line) => sum + Number(line.slice(line.lastIndexOf(' '))), 0);
}

/** Runs the webhook's pod, and probes its readiness as the pod's spec says to. */
export function startReplica(cluster: Cluster, pod: Pod) {
  return retryingPorts(async () => {
    const [port, metricsPort] = [await freePort(), await freePort()];
    const flags = ['--host=127.0.0.1', `--port=${port}`, `--metrics-port=${metricsPort}`];
    const { daemon, root, tokenFile } = await startContainer(cluster, pod, flags);
    const get = (path: string) => fetch(`http://127.0.0.1:${metricsPort}${path}`);
    const { path } = pod.spec.containers[0].readinessProbe.httpGet;

    let passesProbe = false;
    void (async () => {
      while (daemon.isRunning) {
        passesProbe = await get(path)
          .then((response) => response.text().then(() => response.ok))
          .catch(() => false);
        await pause(passesProbe ? PROBE_PERIOD_MS : 50, undefined, { ref: false });
      }
    })();
    await daemon.until(`${pod.metadata.name} to be ready`, () => passesProbe);

    return {
      name: pod.metadata.name,
      pid: daemon.pid,
      port,
      metricsPort,
      /** The container's file system: a volume is at `root + mountPath`. */
      root,
      tokenFile,
      isRunning: () => daemon.isRunning,
      isReady: () => daemon.isRunning && passesProbe,
      logs: () => daemon.logs(),
      metrics: async () => (await get('/metrics')).text(),
      /** Resolves with the exit's `{code, signal}`. Default: SIGKILL. */
      stop: (signal?: NodeJS.Signals) => daemon.stop(signal),
    };
  });
}

export type Replica = Awaited<ReturnType<typeof startReplica>>;
