// With no container engine and no base image: the build stage is replayed in a folder, and buildah does the rest.
import { cpSync, mkdirSync, readFileSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { scratchFolder } from '../support/checkout.ts';
import { run } from '../support/cli.ts';
import { must, needsTools, toolPath } from '../support/cluster/index.ts';
import { ROOT, skipUnless } from '../support/shared.ts';

const needs = {
  ...needsTools('buildah', 'netavark'),
  ...skipUnless(process.getuid?.() === 0, 'buildah needs root here'),
};

/** Follows the stage's own COPY and RUN lines, with the checkout's node_modules in place of `npm ci`. */
async function replayBuildStage(root: string) {
  const stage = readFileSync(join(ROOT, 'Dockerfile'), 'utf8').split(/^FROM /m)[1];
  const allowed = readFileSync(join(ROOT, '.dockerignore'), 'utf8').split('\n');
  const cwd = join(root, /^WORKDIR (.*)/m.exec(stage)![1]);
  mkdirSync(cwd, { recursive: true });
  for (const [instruction, ...words] of stage.split('\n').map((line) => line.split(' '))) {
    if (instruction === 'COPY') {
      for (const source of words.slice(0, -1)) {
        if (!allowed.includes(`!${source}`)) throw new Error(`.dockerignore hides ${source}`);
        const target = words.at(-1)!;
        cpSync(join(ROOT, source), join(cwd, target, target.endsWith('/') ? source.split('/').at(-1)! : ''), {
          recursive: true,
        });
      }
    } else if (instruction === 'RUN') {
      if (words[1] === 'ci') symlinkSync(join(ROOT, 'node_modules'), join(cwd, 'node_modules'));
      else await must(run(words[0], words.slice(1), { cwd, env: { npm_config_update_notifier: 'false' } }));
    }
  }
}

t.test('the image holds the bundle alone, which runs as it is', needs, async (t) => {
  const folder = scratchFolder(t);
  const inFolder = (name: string, content: string) => (
    writeFileSync(join(folder, name), content),
    join(folder, name)
  );
  const env = {
    CONTAINERS_CONF: inFolder(
      'containers.conf',
      `[engine]\nhelper_binaries_dir = ["${dirname(toolPath('netavark'))}"]\n`,
    ),
    BUILDAH_ISOLATION: 'chroot',
  };
  const storage = ['--storage-driver=vfs', `--root=${folder}/storage`, `--runroot=${folder}/run`];
  const local = [
    '--pull=never',
    `--signature-policy=${join(dirname(toolPath('buildah')), '../etc/containers/policy.json')}`,
  ];
  const buildah = async (...args: string[]) =>
    (await must(run(toolPath('buildah'), [...storage, ...args], { env }))).stdout.trim();

  await replayBuildStage(join(folder, 'stage'));
  await buildah(
    'build',
    ...local,
    '--build-arg=BASE=scratch',
    `--build-context=build=${folder}/stage`,
    '--tag=toerail',
    ROOT,
  );
  const { config } = JSON.parse(await buildah('inspect', '--type=image', 'localhost/toerail')).OCIv1;
  const root = await buildah('mount', await buildah('from', ...local, 'localhost/toerail'));

  t.equal(config.User, '65532:65532');
  t.same(readdirSync(root, { recursive: true }).map(String).sort(), [
    'app',
    'app/LICENSE',
    'app/THIRD-PARTY-NOTICES.txt',
    'app/toerail.mjs',
  ]);
  const [program, bundle] = config.Entrypoint;
  t.equal(program, 'node');
  const input = readFileSync(join(ROOT, 'test/scenarios/manifests/budget-v1beta1.yaml'));
  t.match(await run(process.execPath, [join(root, bundle), 'check', '-'], { cwd: root, input }), {
    status: 1,
    stdout: 'removed-api',
  });
});
