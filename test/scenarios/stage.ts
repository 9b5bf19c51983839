import { fileURLToPath } from 'node:url';
import { type Clients, must } from '../support/cluster/clients.ts';

export const MANIFESTS = fileURLToPath(new URL('manifests', import.meta.url));

export interface Applied {
  status: number;
  output: string;
}

/** Somewhere that Toerail guards. Files are relative to MANIFESTS. */
export interface Stage {
  /** 24 for Kubernetes 1.24. */
  minor: number;
  /** Whether Toerail learns of a write a moment after it is stored. */
  lags: boolean;
  setUp(files: string[]): Promise<void>;
  apply(file: string, options?: { dryRun: boolean }): Promise<Applied>;
  annotationsOf(file: string): Promise<Record<string, string>>;
}

/** A real cluster, on loopback or in kind. */
export function clusterStage(clients: Clients, version: string): Stage {
  const kubectl = (...args: string[]) => clients.kubectl(args, { cwd: MANIFESTS });
  return {
    minor: Number(version.split('.')[1]),
    lags: true,
    async setUp(files) {
      await must(kubectl('apply', ...files.flatMap((file) => ['-f', file])));
    },
    async apply(file, options) {
      const { status, stdout, stderr } = await kubectl(
        'apply',
        '-f',
        file,
        ...(options?.dryRun ? ['--dry-run=server'] : []),
      );
      // In the order in which a terminal shows them.
      return { status, output: stderr + stdout };
    },
    annotationsOf: async (file) =>
      JSON.parse((await must(kubectl('get', '-f', file, '-o', 'json'))).stdout).metadata.annotations,
  };
}
