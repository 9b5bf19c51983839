import t from 'tap';
import { onlyChangesImages } from '../../src/delivery/intent.ts';

const differsOnlyInImages = (spec: object, old: object) =>
  onlyChangesImages({ group: 'apps', object: { spec }, oldObject: { spec: old } } as any);

t.test('only an image may differ', async (t) => {
  const pod = (container: object, more = {}) => ({ containers: [{ image: 'a:1', ...container }], ...more });
  const reading = (name: string) => ({ envFrom: [{ configMapRef: { name } }] });
  t.ok(differsOnlyInImages(pod({ ...reading('a'), image: 'a:2' }), pod(reading('a'))));
  for (const [one, other] of [
    [pod(reading('a')), pod(reading('b'))],
    [pod(reading('a')), pod({})],
    [pod({ envFrom: [] }), pod(reading('a'))],
    [
      pod({}, { volumes: [{ image: { reference: 'a' } }] }),
      pod({}, { volumes: [{ image: { reference: 'b' } }] }),
    ],
    [pod({}, { volumes: null }), pod({}, { volumes: {} })],
  ]) {
    t.notOk(differsOnlyInImages(one, other));
    t.notOk(differsOnlyInImages(other, one));
  }
});
