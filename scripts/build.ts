// Every command parses the whole bundle before it starts, so what never runs is left out, and what seldom
// does is kept as text.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Metafile, type Plugin } from 'esbuild';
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
    external: NEVER_LOADED,
    plugins: [plugin],
  });
  metafiles.push(metafile);
  return outputFiles.map(({ text }) => text).join('');
}

/** Bundles each large library by itself, as text that is compiled when it is first imported. */
const compiledOnDemand: Plugin = {
  name: 'compiled-on-demand',
  setup(bundler) {
    bundler.onResolve({ filter: ON_DEMAND }, ({ path }) => ({ path, namespace: 'on-demand' }));
    bundler.onLoad({ filter: /^/, namespace: 'on-demand' }, async ({ path }) => {
      const text = JSON.stringify(await bundle(path, credentialsOnly));
      return {
        contents: `require('node:vm').compileFunction(${text}, ['module', 'exports', 'require'], { filename: '${path}' })(module, exports, loadBuiltIn);`,
      };
    });
  },
};

const HEADER = `#!/usr/bin/env node
import { createRequire } from 'node:module';
const require = createRequire(import.meta.url), loadBuiltIn = require;
`;

// esbuild leaves regular expressions and comments unescaped, and ASCII is the quickest to decode.
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const code = HEADER + (await bundle('src/main.ts', compiledOnDemand)).replaceAll(/[\u0080-\uffff]/g, escaped);
mkdirSync('dist', { recursive: true });
writeFileSync('dist/toerail.mjs', code, { mode: 0o755 });
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', thirdPartyNotices(metafiles));
