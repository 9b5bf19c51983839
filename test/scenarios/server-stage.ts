// The real server with no API server: this sends it the reviews, and words its answers as kubectl would.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import jsonpatch from 'jsonpatch';
import { objectsOf } from '../support/judge.ts';
import { reviewOf, startServer } from '../support/server.ts';
import { MANIFESTS, type Stage } from './stage.ts';

/** Toerail's own pod, whose annotation shows it that the PodSecurityPolicy plugin is on. */
const OWN_POD = {
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: 'toerail', namespace: 'toerail', annotations: { 'kubernetes.io/psp': 'toerail' } },
};

const objectsIn = (file: string) => objectsOf(readFileSync(join(MANIFESTS, file), 'utf8'));

async function admit(submitted: any, stored: any[]) {
  const policy = stored.find(({ metadata }) => metadata.labels?.['toerail/policy']);
  const server = await startServer({
    clusterVersion: 24,
    snapshot: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: stored }),
    policy: policy && JSON.stringify(policy),
  });
  try {
    const { patch, warnings = [] } = await server.review(reviewOf(submitted), '/mutate');
    const object = patch
      ? jsonpatch.apply_patch(submitted, JSON.parse(Buffer.from(patch, 'base64').toString()))
      : submitted;
    const verdict = await server.review(reviewOf(object));
    return { object, refusal: verdict.status?.message, warnings: [...warnings, ...(verdict.warnings ?? [])] };
  } finally {
    await server.stop();
  }
}

export function serverStage(): Stage {
  const stored = new Map<string, any[]>([['', [OWN_POD]]]);
  return {
    minor: 24,
    lags: false,
    async setUp(files) {
      for (const file of files) stored.set(file, objectsIn(file));
    },
    async apply(file) {
      const { object, refusal, warnings } = await admit(objectsIn(file)[0], [...stored.values()].flat());
      if (!refusal) stored.set(file, [object]);
      const { kind, metadata } = object;
      const result = refusal
        ? `The ${kind} "${metadata.name}" is invalid: ${refusal}`
        : `${kind.toLowerCase()}/${metadata.name} created`;
      const lines = [...new Set(warnings)].map((warning) => `Warning: ${warning}`);
      return { status: refusal ? 1 : 0, output: `${[...lines, result].join('\n')}\n` };
    },
    annotationsOf: async (file) => stored.get(file)?.[0].metadata.annotations,
  };
}
