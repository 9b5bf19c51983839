// Builds one file that starts quickly: what never runs is left out, and launcher.ts compiles the rest on demand.
import { spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Metafile, type Plugin, transform } from 'esbuild';
import { thirdPartyNotices } from './third-party-notices.ts';

/** Fastify loads these only for route schemas and for `inject`, and Toerail uses neither. */
const NEVER_LOADED = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request'];

/** What `check` needs only for a live cluster or a custom rule, or never: two thirds of all the code. */
const ON_DEMAND =
  /^(fastify|pino|prom-client|re2js|@marcbachmann\/cel-js|@peculiar\/x509|@kubernetes\/client-node\/.*)$/;

/** Only KubeConfig's loading of credentials is used, not the generated API classes or their HTTP client. */
const credentialsOnly: Plugin = {
  name: 'credentials-only',
  setup(bundler) {
    bundler.onResolve({ filter: /^\./ }, ({ path, resolveDir }) =>
      resolveDir.includes('client-node') ? { path: join(resolveDir, path), sideEffects: false } : undefined,
    );
    bundler.onResolve({ filter: /^node-fetch$/ }, ({ path }) => ({ path, namespace: 'built-in' }));
    bundler.onLoad({ filter: /^/, namespace: 'built-in' }, () => ({
      contents: `export default (...call) => fetch(...call);
        export function Headers(entries) { return new globalThis.Headers(entries); }`,
    }));
  },
};

const metafiles: Metafile[] = [];

const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

async function bundle(entryPoint: string, plugin: Plugin): Promise<string> {
  const { outputFiles, metafile } = await build({
    entryPoints: [entryPoint],
    write: false,
    metafile: true,
    bundle: true,
    minify: true,
    platform: 'node',
    // As imports, Node's own modules would all load at once, whichever command runs.
    format: 'cjs',
    target: 'node20',
    // A script that `vm` compiled cannot import.
    supported: { 'dynamic-import': false },
    external: NEVER_LOADED,
    plugins: [plugin],
  });
  metafiles.push(metafile);
  // esbuild leaves regular expressions and comments unescaped, and ASCII is the quickest to decode.
  return outputFiles.map(({ text }) => text.replaceAll(/[\u0080-\uffff]/g, escaped)).join('');
}

const parts = new Map<string, string>();

/** Bundles each large library by itself, to be compiled when it is first imported. */
const compiledOnDemand: Plugin = {
  name: 'compiled-on-demand',
  setup(bundler) {
    bundler.onResolve({ filter: ON_DEMAND }, ({ path }) => ({ path, namespace: 'on-demand' }));
    // Commander starts programs only for commands that are files of their own, and loading that takes a while.
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes('/commander/') ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /^/, namespace: 'unused' }, () => ({ contents: '' }));
    bundler.onLoad({ filter: /^/, namespace: 'on-demand' }, async ({ path }) => {
      parts.set(path, await bundle(path, credentialsOnly));
      return { contents: `loadLibrary('${path}')(module, exports);` };
    });
  },
};

/** A workload and an object with a finding, so that most of what a `check` runs gets compiled. */
const SAMPLE = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - name: web
          image: "web:1"
          ports: [{containerPort: 80}]
          envFrom: [{configMapRef: {name: web}}]
          resources: {requests: {cpu: 100m}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata: {name: web}
spec: {maxUnavailable: 1, selector: {matchLabels: {app: web}}}
`;

function asComment([name, text]: [string, string]): string {
  if (text.includes('\r') || text.includes('\u001e')) throw new Error(`${name} cannot be kept on one line`);
  return `//${name} ${text.replaceAll('\n', '\u001e')}\n`;
}

const program = `(function (require, loadLibrary) {${await bundle('src/main.ts', compiledOnDemand)}})`;
// One `import { z }` brings all of zod, with its messages in every language, and each start then loads those.
const kept = Object.values(metafiles.at(-1)?.outputs ?? {})[0]?.inputs ?? {};
if (
  Object.entries(kept).some(
    ([file, { bytesInOutput }]) => file.endsWith('locales/de.js') && bytesInOutput > 0,
  )
)
  throw new Error("write import * as z from 'zod', so that the bundle leaves out what is not used");
const { code: launcher } = await transform(readFileSync('scripts/launcher.ts', 'utf8'), {
  loader: 'ts',
  define: { BUILD: `"${createHash('sha256').update(program).digest('hex').slice(0, 16)}"` },
});
const comments = [asComment(['toerail', program]), ...[...parts].map(asComment).sort()];

mkdirSync('dist', { recursive: true });
for (const file of readdirSync('dist')) if (file.endsWith('.cache')) rmSync(join('dist', file));
writeFileSync('dist/toerail.mjs', `#!/usr/bin/env node\n${launcher}${comments.join('')}`, { mode: 0o755 });
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', thirdPartyNotices(metafiles));

// The first check leaves the code cache behind.
const { stdout, stderr } = spawnSync(process.execPath, ['dist/toerail.mjs', 'check'], {
  input: SAMPLE,
  env: { ...process.env, NODE_OPTIONS: '' },
  encoding: 'utf8',
});
if (!stdout.includes('removed-api')) throw new Error(`the bundle cannot check a file:\n${stderr}`);
