import { gzipSync } from 'node:zlib';
import { toYaml } from '../../src/manifests/kubectl-yaml.ts';

interface Revision {
  name?: string;
  namespace?: string;
  status?: string;
  version?: number;
  driver?: 'Secret' | 'ConfigMap';
  hooks?: { events: string[]; object: object }[];
  /** Further members of the release, such as `config`. */
  more?: object;
  /** Takes the place of the compressed release. */
  payload?: Buffer;
}

/** The record that Helm writes of a release, by default `shop`. Text is taken as a rendered template. */
export function releaseRecord(templates: (object | string)[], revision: Revision = {}) {
  const {
    name = 'shop',
    namespace = 'default',
    status = 'pending-install',
    version = 1,
    driver = 'Secret',
  } = revision;
  const manifest = templates
    .map((template, index) => {
      const text = typeof template === 'string' ? template : toYaml(template);
      return `---\n# Source: ${name}/templates/${index}.yaml\n${text}\n`;
    })
    .join('');
  const hooks = revision.hooks?.map(({ events, object }) => ({
    path: `${name}/templates/hook.yaml`,
    manifest: toYaml(object),
    events,
  }));
  const release = { name, ...revision.more, manifest, hooks, version, namespace };
  const packed = (revision.payload ?? gzipSync(JSON.stringify(release))).toString('base64');
  const labels = { owner: 'helm', name, status, version: String(version) };
  return {
    apiVersion: 'v1',
    kind: driver,
    ...(driver === 'Secret' && { type: 'helm.sh/release.v1' }),
    metadata: { name: `sh.helm.release.v1.${name}.v${version}`, namespace, labels },
    data: { release: driver === 'Secret' ? Buffer.from(packed).toString('base64') : packed },
  };
}
