// With every rule at deny, correct work is never refused, and a slip is always shown.
// SEED picks the orders and the installs. INSTALLS=47 takes them all, which needs several minutes.
import t from 'tap';
import { resourceOf } from '../../src/kube/object.ts';
import { toerail as command } from '../support/cli.ts';
import { installToerail, needsCluster, startCluster } from '../support/cluster/index.ts';
import { addNode, create } from '../support/cluster/scheduler.ts';
import { eventually } from '../support/eventually.ts';
import { namespace } from '../support/objects.ts';
import { needsShared } from '../support/shared.ts';
import { installs, platformOfInstalls } from '../support/strict/installs.ts';
import { LIFE, PLATFORM, SLIPS, STRICT } from '../support/strict/shop.ts';
import { failuresOf, shuffled, textOf, toolsFor } from '../support/strict/tools.ts';
import { crd } from '../support/teardown-objects.ts';

const INSTALLS = Number(process.env.INSTALLS ?? 3);

t.test('under strict.yaml', needsCluster('1.34'), async (t) => {
  const cluster = await startCluster({
    controllers: ['deployment', 'replicaset', 'statefulset', 'pvc-protection', 'garbagecollector'],
  });
  t.teardown(cluster.stop);
  await addNode(cluster, { name: 'worker' });
  await cluster.apply(PLATFORM);
  const toerail = await installToerail(cluster, {
    values: { failurePolicy: 'Fail', rbac: { readSecrets: true } },
  });
  await toerail.setPolicy(STRICT);

  let made = 0;
  async function newNamespace() {
    const name = `shop-${made++}`;
    await create(cluster, '/api/v1/namespaces', namespace(name));
    return name;
  }
  const tools = Object.keys(toolsFor(cluster, ''));
  async function check(objects: object[], namespace: string) {
    const args = ['check', '--cluster', '--kubeconfig', cluster.kubeconfig, '-n', namespace, '-o', 'json'];
    return JSON.parse((await command(args, { input: textOf(objects) })).stdout);
  }

  for (const name of tools) {
    await t.test(`an application's life with ${name}`, async (t) => {
      const tool = toolsFor(cluster, await newNamespace())[name];
      let previous: object[] = [];
      for (const { step, objects } of LIFE) {
        t.strictSame(failuresOf(await tool.apply(objects, previous)), [], step);
        previous = objects;
      }
      t.strictSame(failuresOf(await tool.remove(previous)), [], 'removal');
    });
  }

  await t.test('replace --force', async (t) => {
    const where = await newNamespace();
    const [{ objects }] = LIFE;
    await cluster.apply(objects, '-n', where);
    const input = textOf(shuffled(objects));
    const replaced = await cluster.kubectl(['replace', '--force', '-n', where, '-f', '-'], { input });
    t.strictSame(failuresOf([replaced]), []);
  });

  await t.test('a Role for what belongs to no namespace', async (t) => {
    const where = await newNamespace();
    await cluster.kubectl(['create', 'role', 'nodes', '--verb=list', '--resource=nodes,pods', '-n', where]);
    await cluster.kubectl(['create', 'rolebinding', 'nodes', '--role=nodes', '--user=ada', '-n', where]);
    const { findings } = await check([await cluster.get('role', 'nodes', '-n', where)], where);
    t.match(findings, [{ action: 'warn', message: /^nodes belong to no namespace/ }]);
    const list = (resource: string) => cluster.kubectl(['get', resource, '--as=ada', '-n', where]);
    await eventually('the binding to count', async () => (await list('pods')).status === 0);
    t.match(await list('nodes'), { status: 1, stderr: /forbidden/ });
  });

  await t.test('a dry run of an application that brings its own class', async (t) => {
    const where = await newNamespace();
    const web = structuredClone(LIFE[0].objects.find(({ kind }) => kind === 'Deployment'));
    web.spec.template.spec.priorityClassName = 'storefront';
    const priority = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'storefront' },
    };
    const tried = await cluster.tryApply([priority, web], '-n', where, '--dry-run=server');
    t.match(tried, { status: 0, stderr: /Warning: .*PriorityClass "storefront" does not exist/ });
    t.match(await cluster.tryApply([web], '-n', where), { status: 1, stderr: /PriorityClass "storefront"/ });
  });

  for (const [index, { kind, word, objects }] of SLIPS.entries()) {
    await t.test(`"${word}" in a ${kind}`, async (t) => {
      const empty = await newNamespace();
      const { findings } = await check(objects, empty);
      const about = findings.filter(({ message }: any) => message.includes(word));
      // A policy's pods may come later, so its slip is only likely.
      const isCertain = kind !== 'NetworkPolicy';
      t.strictSame(new Set(about.map(({ action }: any) => action)), new Set([isCertain ? 'deny' : 'warn']));
      const [helm] = await toolsFor(cluster, empty)[`Helm ${3 + (index % 2)}`].apply(objects);
      t.match(helm, { status: isCertain ? 1 : 0, stderr: word }, 'Helm');

      // In an order and its reverse, each of any two objects comes first once.
      const order = shuffled(objects);
      for (const written of [order, order.toReversed()]) {
        const { stderr } = await cluster.tryApply(written, '-n', await newNamespace());
        t.match(stderr, new RegExp(`\\[toerail/.*${word}`), 'kubectl', {
          order: written.map(({ kind }) => kind),
        });
      }
    });
  }

  await t.test('working installs', needsShared(), async (t) => {
    await cluster.apply(platformOfInstalls());
    let tried = 0;
    for (const { name, namespace: home, load } of shuffled(installs())) {
      if (tried === INSTALLS) break;
      const { crds, namespaces, whole, objects } = load();
      if (namespaces.length > 0) await cluster.apply(namespaces);
      await cluster.installCrds(crds);
      const standIns = await standInsFor(objects);
      await cluster.installCrds(standIns);
      const { findings } = await check(whole, home);
      for (const { rule, message } of findings) t.comment(`${name} is left out, for ${rule}: ${message}`);
      if (findings.length === 0) {
        const toolName = tools[tried++ % tools.length];
        const tool = toolsFor(cluster, home)[toolName];
        const results = [
          ...(await tool.apply(objects)),
          ...(await tool.apply(objects.map(restarted), objects)),
          ...(await tool.remove(objects)),
        ];
        t.strictSame(failuresOf(results), [], `${name} with ${toolName}`);
      }
      // Two installs may label one namespace differently, or bring different versions of one CRD.
      if (namespaces.length > 0)
        await cluster.apply(namespaces.map(({ metadata }) => namespace(metadata.name)));
      const names = [...crds, ...standIns].map(({ metadata }) => metadata.name);
      if (names.length > 0)
        t.strictSame(failuresOf([await cluster.kubectl(['delete', 'crd', ...names])]), [], `its CRDs`);
    }
    t.ok(tried > 0, `${tried} were tried`);
  });

  /** CRDs for the kinds that an install expects of other projects. */
  async function standInsFor(objects: any[]) {
    const missing = [];
    for (const [type, { apiVersion, kind }] of new Map(
      objects.map((o) => [`${o.apiVersion} ${o.kind}`, o]),
    )) {
      const [group, version] = apiVersion.split('/');
      if (!version) continue;
      const { body } = await cluster.request('GET', `/apis/${apiVersion}`);
      if (body.resources?.some((resource: any) => `${apiVersion} ${resource.kind}` === type)) continue;
      const scope = /^Cluster|Class$/.test(kind) ? 'Cluster' : undefined;
      const definition = crd(kind, group, { versions: [version], scope });
      definition.spec.names.plural = resourceOf(kind);
      definition.metadata.name = `${resourceOf(kind)}.${group}`;
      definition.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in for tests' };
      missing.push(definition);
    }
    return missing;
  }
});

/** The everyday change: the pod template gets a new annotation. */
function restarted(object: any) {
  if (!['Deployment', 'StatefulSet', 'DaemonSet'].includes(object.kind)) return object;
  const changed = structuredClone(object);
  const { metadata } = changed.spec.template;
  metadata.annotations = { ...metadata.annotations, 'example.com/restarted': 'once' };
  return changed;
}
