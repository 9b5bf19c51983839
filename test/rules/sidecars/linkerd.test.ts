import t from 'tap';
import { expectationsOf } from '../../support/mesh/expect.ts';
import { annotated, LINKERD, linkerd, namespace, withProxy } from '../../support/mesh/manifests.ts';
import { barePod, workload } from '../../support/pods/manifests.ts';

const expect = expectationsOf('sidecar-injection');
const ON = { [LINKERD]: 'enabled' };
const MESHED = [linkerd(), namespace({}, ON)];
const ADMISSION = { request: {} };
const switched = (value: string) => (value ? { [LINKERD]: value } : {});

t.test('which Pods should have the proxy', async (t) => {
  const { finds, silent } = expect(t);
  const [lacks, invalid, stopped] = [
    /^deny .*should have linkerd-proxy/,
    /^warn .*does not know/,
    /^warn .*stops all injection/,
  ];
  for (const [ofNamespace, ...row] of [
    ['enabled', lacks, lacks, lacks, undefined, invalid],
    ['ingress', lacks, lacks, lacks, undefined, invalid],
    ['disabled', undefined, lacks, lacks, undefined, invalid],
    ['', undefined, lacks, lacks, undefined, invalid],
    ['true', undefined, stopped, stopped, undefined, invalid],
  ] as const) {
    for (const [index, ofPod] of ['', 'enabled', 'ingress', 'disabled', 'true'].entries()) {
      const [name, wanted] = [`namespace "${ofNamespace}", pod "${ofPod}"`, row[index]];
      const pod = barePod({}, { annotations: switched(ofPod) });
      const cluster = [linkerd(), namespace({}, switched(ofNamespace))];
      await (wanted ? finds(name, pod, cluster, wanted, ADMISSION) : silent(name, pod, cluster, ADMISSION));
    }
  }
  await silent(
    'one that has it',
    barePod(withProxy('linkerd-proxy'), { annotations: ON }),
    MESHED,
    ADMISSION,
  );
  const ofControlPlane = barePod({}, { labels: { 'linkerd.io/control-plane-component': 'identity' } });
  await silent("one that the webhook's selector leaves out", ofControlPlane, MESHED, ADMISSION);
});

t.test('pods that the injector skips', async (t) => {
  const { finds, silent } = expect(t);
  await silent('a plain workload is not one', workload(), MESHED);
  await finds(
    'hostNetwork',
    annotated(ON, { hostNetwork: true }),
    MESHED,
    /^warn spec.template.spec.hostNetwork/,
  );
  await silent('hostNetwork with no opt-in', workload({ hostNetwork: true }), MESHED);
  await finds(
    "another mesh's proxy",
    workload(withProxy('istio-proxy')),
    MESHED,
    /^warn .*already has istio-proxy/,
  );
  await silent('injected by hand', annotated(ON, withProxy('linkerd-proxy')), MESHED);
  const vetoed = [linkerd(), namespace({ 'config.linkerd.io/admission-webhooks': 'disabled' })];
  await finds('webhooks disabled', annotated(ON), vetoed, /^warn .*admission-webhooks-$/);
  await finds('no Linkerd', annotated(ON), namespace(), /^warn .*has no Linkerd injector/);

  const tokenless = annotated(ON, { automountServiceAccountToken: false });
  const unprojected = [linkerd({ identity: { serviceAccountTokenProjection: false } }), namespace()];
  await silent('no token, by default', tokenless, MESHED);
  await finds(
    'no token, with projection off',
    tokenless,
    unprojected,
    /^warn .*automountServiceAccountToken: true/,
  );
});
