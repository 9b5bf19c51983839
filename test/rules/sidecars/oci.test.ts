import t from 'tap';
import { expectationsOf } from '../../support/mesh/expect.ts';
import {
  annotated,
  binding,
  labelled,
  namespace,
  OCI,
  oci,
  ociInjector,
  ociSettings,
  service,
  withProxy,
} from '../../support/mesh/manifests.ts';
import { barePod, container, workload } from '../../support/pods/manifests.ts';

const expect = expectationsOf('sidecar-injection');
const ON = { [OCI]: 'enabled' };
const MESHED = [oci(), namespace(ON)];
const UNBOUND = [ociInjector(), ociSettings(), namespace(ON)];
const ADMISSION = { request: {} };
const switched = (value: string) => (value ? { [OCI]: value } : {});
const webPod = (labels = {}, spec = {}) => barePod(spec, { labels: { app: 'web', ...labels } });

t.test('which Pods should have the proxy', async (t) => {
  const { finds, silent } = expect(t);
  const [lacks, unlabelled, invalid] = [
    /^deny .*should have oci-sm-proxy/,
    /^deny .*opts in to the OCI mesh/,
    /^warn .*does not know/,
  ];
  for (const [ofNamespace, ...row] of [
    ['enabled', lacks, lacks, undefined, invalid],
    ['disabled', undefined, lacks, undefined, invalid],
    ['', undefined, unlabelled, undefined, invalid],
    ['true', undefined, unlabelled, undefined, invalid],
  ] as const) {
    for (const [index, ofPod] of ['', 'enabled', 'disabled', 'true'].entries()) {
      const [name, wanted] = [`namespace "${ofNamespace}", pod "${ofPod}"`, row[index]];
      const [pod, cluster] = [webPod(switched(ofPod)), [oci(), namespace(switched(ofNamespace))]];
      await (wanted ? finds(name, pod, cluster, wanted, ADMISSION) : silent(name, pod, cluster, ADMISSION));
    }
  }
  await silent('one that has it', webPod({}, withProxy('oci-sm-proxy')), MESHED, ADMISSION);
  const gateway = labelled(
    { 'servicemesh.oci.oracle.com/ingress-gateway-deployment': 'edge' },
    withProxy('oci-sm-proxy'),
  );
  await silent("the operator's gateway", gateway, UNBOUND);
});

t.test('an opt-in needs a labelled namespace', async (t) => {
  const { finds, silent } = expect(t);
  await finds(
    'unlabelled',
    labelled(ON),
    [oci(), namespace()],
    /^deny .*fix: kubectl label --overwrite namespace default \S+=disabled\n/,
  );
  await silent('with the fix', labelled(ON), [oci(), namespace({ [OCI]: 'disabled' })]);
  await silent('labelled by the same files', [labelled(ON), namespace(ON)], [oci(), namespace()]);
  await finds('that does not exist yet', labelled(ON), oci(), /^warn/);
  await finds('with no mesh installed', labelled(ON), namespace(), /^warn/);
  await finds(
    'labelled, with no mesh installed',
    workload(),
    namespace(ON),
    /^warn .*has no OCI mesh injector/,
  );
});

t.test('the binding', async (t) => {
  const { finds, silent } = expect(t);
  const web = service({ app: 'web' });
  const none = /^warn .*no VirtualDeploymentBinding matches/;
  await silent('matches', workload(), MESHED);
  await finds('is missing', workload(), UNBOUND, none);
  await finds('is missing for a Pod', webPod(), UNBOUND, none, ADMISSION);
  await silent('comes in the same files', [workload(), web, { ...binding(), status: undefined }], UNBOUND);
  const elsewhere = (ref: object) => [UNBOUND, web, binding({ namespace: 'mesh', target: { ref } })];
  await silent('is in another namespace', workload(), elsewhere({ name: 'web', namespace: 'default' }));
  await finds('is for another namespace', workload(), elsewhere({ name: 'web' }), none);
  await finds(
    'wants another label',
    workload(),
    [UNBOUND, web, binding({ target: { matchLabels: { v: '2' } } })],
    none,
  );
  await finds(
    'has no Service',
    workload(),
    [UNBOUND, binding()],
    /^warn .*Service web, which does not exist/,
  );
  await finds(
    'selects others',
    workload(),
    [UNBOUND, binding(), service({ app: 'db' })],
    /^warn .*selector does not match/,
  );
  await silent('has a Service with no selector', workload(), [UNBOUND, binding(), service()]);
  const shadowed = [MESHED, binding({ name: 'first', active: false })];
  await finds(
    'that comes first is not active',
    webPod(),
    shadowed,
    /^warn .*default\/first.* is not active/,
    ADMISSION,
  );
  await silent('that comes later is not active', workload(), [
    MESHED,
    binding({ name: 'zed', active: false }),
  ]);
});

t.test('what stops the injector', async (t) => {
  const { finds, silent } = expect(t);
  const bound = [ociInjector(), namespace(ON), service({ app: 'web' }), binding()];
  await finds(
    'no image',
    workload(),
    [bound, ociSettings({})],
    /^deny .*no SIDECAR_IMAGE.*MESH_PROXY_DETAILS_READ/,
  );
  await finds(
    'an empty image',
    workload(),
    [bound, ociSettings({ SIDECAR_IMAGE: '' })],
    /^deny .*no SIDECAR_IMAGE/,
  );
  await finds('no ConfigMap', workload(), bound, /^deny .*does not exist/);
  await finds('no image, told once to a Pod', webPod(), bound, /^deny .*no SIDECAR_IMAGE/, ADMISSION);
  await silent('no image, and opted out', labelled({ [OCI]: 'disabled' }), bound);

  const level = (value: string) => annotated({ 'servicemesh.oci.oracle.com/proxy-log-level': value });
  await finds('a log level', level('trace'), MESHED, /^deny .*"trace"/);
  await silent('a log level in capitals', level('DEBUG'), MESHED);
  const init = workload({ initContainers: [container({ name: 'init' })] });
  await finds('a container named init', init, MESHED, /^deny spec.template.spec.initContainers\[0\].name/);
  await finds('the same, unbound', init, UNBOUND, [/^warn .*no Virtual/, /^warn .*two of one name/]);
  await finds('hostNetwork', workload({ hostNetwork: true }), MESHED, /^warn .*the whole node's traffic/);
  const narrowed = [ociInjector([{ key: 'team', operator: 'Exists' }]), ociSettings(), namespace(ON)];
  await finds("the webhook's selector", workload(), narrowed, /^deny .*OperatorGroup/);
});

t.test('the pods of a batch do not each try every binding', async (t) => {
  let reads = 0;
  const names = Array.from({ length: 100 }, (_, index) => `app-${index}`);
  const bound = names.map((name) => {
    const selector = Object.defineProperty({}, 'app', { enumerable: true, get: () => (reads++, name) });
    const selecting = service(selector);
    selecting.metadata.name = name;
    return [selecting, binding({ name, target: { ref: { name } } })];
  });
  const cluster = [ociInjector(), ociSettings(), namespace({ [OCI]: 'enabled' }), bound];
  await expect(t).silent(
    'each has its own',
    names.map((name) => workload({}, { name })),
    cluster,
  );
  t.ok(reads < 10 * names.length, `${reads} reads`);
});
