import t from 'tap';
import { installToerail, needsCluster, startCluster } from '../support/cluster/index.ts';
import { eventually } from '../support/eventually.ts';

const CONFIG_MAPS = '/api/v1/namespaces/default/configmaps';
const OPERATOR = 'system:serviceaccount:storage:operator';

t.test('write-storm', needsCluster('1.34'), async (t) => {
  const cluster = await startCluster({ controllers: false });
  t.teardown(cluster.stop);
  const { request } = cluster;
  const toerail = await installToerail(cluster, { values: { writeStorm: { enabled: true } } });
  const asOperator = { 'impersonate-user': OPERATOR, 'impersonate-group': 'system:masters' };
  const storms = async () =>
    (await request('GET', '/apis/events.k8s.io/v1/events?fieldSelector=reason=WriteStorm')).body.items;

  await t.test('a burst across 1,000 objects is counted, and not reported', async (t) => {
    const writers = Array.from({ length: 10 }, async (_, writer) => {
      for (let index = 0; index < 100; index++) {
        const name = `bulk-${writer}-${index}`;
        await request('POST', CONFIG_MAPS, { metadata: { name } }, asOperator);
        await request('PATCH', `${CONFIG_MAPS}/${name}`, { data: { a: 'b' } }, asOperator);
      }
    });
    await Promise.all(writers);
    t.ok((await toerail.metric('toerail_reviews_total', { webhook: 'observe' })) >= 1000);
    t.equal(await toerail.metric('toerail_write_storms_total'), 0);
  });

  await t.test(
    "a client that loops on one object's status is reported once, at the default rate",
    async (t) => {
      const claims = '/api/v1/namespaces/default/persistentvolumeclaims';
      const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
      const { body: claim } = await request('POST', claims, { metadata: { name: 'data' }, spec });
      delete claim.metadata.resourceVersion;
      const answers: Awaited<ReturnType<typeof request>>[] = [];
      for (let round = 0; round < 650; round++) {
        answers.push(await request('PUT', `${claims}/data/status`, claim, asOperator));
      }
      t.same(new Set(answers.map(({ status }) => status)), new Set([200]), 'and never denied');

      const story = `${OPERATOR} wrote PersistentVolumeClaim default/data 601 times`;
      await eventually('the Event', async () => (await storms()).length > 0);
      t.match(await storms(), { length: 1, 0: { regarding: { name: 'data' }, note: story } });
      t.match((await storms())[0].note, '601 of them changed nothing');
      t.equal(toerail.logs().split(story).length - 1, 1, 'one log line');
      t.equal(await toerail.metric('toerail_write_storms_total'), 1);

      const { fix } = JSON.parse(
        toerail
          .logs()
          .split('\n')
          .find((line) => line.includes(story))!,
      );
      await cluster.apply(fix.slice(fix.indexOf('apiVersion:')));
      t.match(
        await cluster.get('flowschema', 'limit-operator'),
        {
          spec: { rules: [{ subjects: [{ serviceAccount: { namespace: 'storage', name: 'operator' } }] }] },
        },
        'the FlowSchema applies as printed',
      );
    },
  );
});
