// Every command parses the whole bundle before it starts, so what never runs is left out.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { build, type Plugin } from 'esbuild';
import { thirdPartyNotices } from './third-party-notices.ts';

/** Fastify loads these only for route schemas and for `inject`, and Toerail uses neither. */
const NEVER_LOADED = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request'];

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

const { outputFiles, metafile } = await build({
  entryPoints: ['src/main.ts'],
  write: false,
  metafile: true,
  bundle: true,
  minify: true,
  platform: 'node',
  // As imports, Node's own modules would all load at once, whichever command runs.
  format: 'cjs',
  target: 'node20',
  external: NEVER_LOADED,
  plugins: [credentialsOnly],
  banner: {
    js: "#!/usr/bin/env node\nimport{createRequire as __cr}from'node:module';const require=__cr(import.meta.url);",
  },
});

// esbuild leaves regular expressions and comments unescaped, and ASCII is the quickest to decode.
const escaped = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const code = outputFiles.map(({ text }) => text.replaceAll(/[\u0080-\uffff]/g, escaped)).join('');
mkdirSync('dist', { recursive: true });
writeFileSync('dist/toerail.mjs', code, { mode: 0o755 });
writeFileSync('dist/THIRD-PARTY-NOTICES.txt', thirdPartyNotices(metafile));
