import t from 'tap';
import { judge } from '../../support/judge.ts';
import { expectationsOf } from '../../support/mesh/expect.ts';
import {
  AMBIENT,
  annotated,
  istio,
  ISTIO_ON,
  ISTIO_POD,
  labelled,
  LINKERD,
  linkerd,
  namespace,
  OCI,
  oci,
  REVISION,
} from '../../support/mesh/manifests.ts';
import { barePod, container, workload, WORKLOAD_KINDS } from '../../support/pods/manifests.ts';

const expect = expectationsOf('sidecar-injection');
const LINKERD_ON = { [LINKERD]: 'enabled' };
const OCI_ON = { [OCI]: 'enabled' };
const ALL = [istio(), linkerd(), oci()];
const PLAIN = [ALL, namespace()];
const IN_ISTIO = [ALL, namespace(ISTIO_ON)];
const IN_LINKERD = [ALL, namespace({}, LINKERD_ON)];
const IN_OCI = [ALL, namespace(OCI_ON)];

const onItself = (metadata: object, object = workload()) => ({
  ...object,
  metadata: { ...object.metadata, ...metadata },
});

t.test('where no mesh is asked for', async (t) => {
  const { silent, undecided } = expect(t);
  await silent('and none is installed', [workload(), namespace()], []);
  await silent('and all are installed', workload(), PLAIN);
  await silent('of a Pod', barePod(), PLAIN, { request: {} });
  await silent('by a Namespace, with no cluster', namespace({ team: 'shop' }), undefined);
  await silent(
    'by opt-outs',
    workload({}, { metadata: { labels: { [ISTIO_POD]: 'false' }, annotations: { [LINKERD]: 'disabled' } } }),
    [],
  );
  await undecided('but the namespace is unknown', workload());
  await undecided('injectors that cannot be read are not absent', [
    labelled({ [REVISION]: 'old' }),
    namespace(),
  ]);
});

t.test('every kind of workload is judged', async (t) => {
  const { finds } = expect(t);
  for (const kind of Object.keys(WORKLOAD_KINDS) as (keyof typeof WORKLOAD_KINDS)[]) {
    await finds(
      kind,
      labelled({ [REVISION]: 'old' }, {}, { kind }),
      PLAIN,
      /^deny spec\.(jobTemplate.spec.)?template.metadata/,
    );
  }
  const test = barePod({}, { labels: { [REVISION]: 'old' }, annotations: { 'helm.sh/hook': 'test' } });
  await finds('a Helm test may never run', test, PLAIN, /^warn/);
});

t.test('a switch on the workload, not its template', async (t) => {
  const { finds, silent } = expect(t);
  const optIn = { labels: { [ISTIO_POD]: 'true' } };
  const optOut = { annotations: { [ISTIO_POD]: 'false' } };
  await finds(
    'Istio',
    onItself(optIn),
    PLAIN,
    /^warn metadata.labels.*Deployment itself.* in spec.template.metadata.labels, set/,
  );
  await finds('an opt-out', onItself(optOut), IN_ISTIO, /^warn .*does not turn injection off/);
  await finds(
    'Linkerd',
    onItself({ annotations: LINKERD_ON }),
    PLAIN,
    /^warn .*in spec.template.metadata.annotations, set/,
  );
  await finds('OCI', onItself({ labels: OCI_ON }), PLAIN, /^warn .*Deployment itself/);
  await finds(
    'a revision',
    onItself({ labels: { [REVISION]: 'default' } }),
    PLAIN,
    /^warn .*set istio.io\/rev: "default"/,
  );
  await finds('with no cluster', onItself(optIn), undefined, /^warn .*Deployment itself/);
  await silent('the template agrees', onItself(optIn, labelled(optIn.labels)), PLAIN);
  await silent('the namespace opts in', onItself(optIn), IN_ISTIO);
  await silent('the namespace does not, and nor does the switch', onItself(optOut), PLAIN);
  const istiod = onItself({ labels: { [REVISION]: '1-30' } }, labelled({ [ISTIO_POD]: 'false' }));
  await silent("a revision as Istio's mark of ownership", istiod, PLAIN);
  await silent('a revision on an ambient workload', onItself({ labels: { [REVISION]: 'default' } }), [
    ALL,
    namespace(AMBIENT),
  ]);
});

t.test('a switch in the wrong field, or with an unknown value', async (t) => {
  const { finds, silent } = expect(t);
  await finds(
    'Linkerd as a label',
    labelled(LINKERD_ON),
    PLAIN,
    /^warn .*in spec.template.metadata.annotations, set linkerd.io\/inject: "enabled"/,
  );
  await finds(
    'told once',
    onItself({ labels: LINKERD_ON }, labelled(LINKERD_ON)),
    PLAIN,
    /^warn spec.template/,
  );
  await silent('as both', workload({}, { metadata: { labels: LINKERD_ON, annotations: LINKERD_ON } }), PLAIN);
  await finds('OCI as an annotation', annotated(OCI_ON), PLAIN, /^warn .*as an annotation/);
  await finds(
    "a namespace's on a pod",
    labelled(ISTIO_ON),
    PLAIN,
    /^warn .*set sidecar.istio.io\/inject: "true"/,
  );
  await silent('where the namespace has it too', labelled(ISTIO_ON), IN_ISTIO);
  await silent("Istio's opt-out annotation", annotated({ [ISTIO_POD]: 'false' }), IN_ISTIO);
  await finds(
    'an unknown value',
    labelled({ [ISTIO_POD]: 'disabled' }),
    IN_ISTIO,
    /^warn .*use "false" to turn injection off/,
  );

  await finds('a Namespace label', namespace(LINKERD_ON), ALL, /^warn .*replace it with the annotation/);
  await finds(
    'a Namespace annotation',
    namespace({}, ISTIO_ON),
    ALL,
    /^warn .*replace it with the label istio-injection/,
  );
  await finds(
    "a pod's on a Namespace",
    namespace({ [ISTIO_POD]: 'true' }),
    ALL,
    /^warn .*the label istio-injection: "enabled"/,
  );
  await finds(
    'a Namespace value',
    namespace({ 'istio-injection': 'true' }),
    undefined,
    /^warn .*use "enabled"/,
  );
  await finds(
    'a Namespace with no mesh',
    namespace({}, LINKERD_ON),
    [],
    /^warn metadata.annotations\[linkerd.io\/inject\]/,
  );
  for (const sound of [
    namespace(ISTIO_ON),
    namespace({}, LINKERD_ON),
    namespace(OCI_ON),
    namespace({ 'istio-injection': 'disabled' }),
  ]) {
    await silent(JSON.stringify(sound.metadata), sound, ALL);
  }
});

t.test("the proxy's ports and user", async (t) => {
  const { finds, silent } = expect(t);
  const port = (containerPort: number, protocol?: string) => ({
    containers: [container({ ports: [{ containerPort, protocol }] })],
  });
  await finds(
    'Istio',
    workload(port(15090)),
    IN_ISTIO,
    /^warn spec.template.spec.containers\[0\].ports\[0\].containerPort/,
  );
  await finds('Linkerd', workload(port(4191)), IN_LINKERD, /^warn .*linkerd-proxy listens on port 4191/);
  await finds('OCI', workload(port(15010)), IN_OCI, /^warn .*oci-sm-proxy listens/);
  await silent("another mesh's port", workload(port(4191)), IN_ISTIO);
  await silent('UDP', workload(port(15090, 'UDP')), IN_ISTIO);
  await silent('outside the mesh', labelled({ [ISTIO_POD]: 'false' }, port(15090)), IN_ISTIO);
  await silent(
    "the proxy's port was moved",
    annotated({ 'config.linkerd.io/admin-port': '4192' }, port(4191)),
    IN_LINKERD,
  );

  const as = (runAsUser: number) => ({ securityContext: { runAsUser } });
  await finds(
    "the pod's user",
    workload(as(1337)),
    IN_ISTIO,
    /^warn spec.template.spec.securityContext.runAsUser/,
  );
  await finds(
    "a container's",
    workload({ containers: [container(as(2102))] }),
    IN_LINKERD,
    /^warn .*\[0\].securityContext.*bypasses/,
  );
  await silent('overridden', workload({ ...as(1337), containers: [container(as(1000))] }), IN_ISTIO);
  await silent(
    'an init container',
    workload({ initContainers: [container({ name: 'fetch', ...as(1337) })] }),
    IN_ISTIO,
  );
  await silent('root beside the OCI proxy', workload(as(0)), IN_OCI);
});

t.test('a Job that never completes', async (t) => {
  const { finds, silent } = expect(t);
  const job = (annotations = {}, spec = {}) => annotated(annotations, spec, { kind: 'Job' });
  const under = (values: object) => [istio(values), namespace(ISTIO_ON)];
  const never = /^warn .*the Job never completes/;
  await finds('OCI', job(), IN_OCI, never);
  await finds(
    'a CronJob',
    workload({}, { kind: 'CronJob' }),
    IN_LINKERD,
    /^warn spec.jobTemplate.*enable-native-sidecar/,
  );
  await silent('Linkerd, native', job(), [
    linkerd({ proxy: { nativeSidecar: true } }),
    namespace({}, LINKERD_ON),
  ]);
  await silent(
    'Linkerd, native by annotation',
    job({ 'config.alpha.linkerd.io/proxy-enable-native-sidecar': 'true' }),
    IN_LINKERD,
  );
  await finds('Istio 1.26', job(), under({ global: { tag: '1.26.2' } }), /^warn .*nativeSidecar: "true"/);
  await silent(
    'Istio 1.26, native',
    job(),
    under({ global: { tag: '1.26.2' }, pilot: { env: { ENABLE_NATIVE_SIDECARS: true } } }),
  );
  await silent('Istio 1.25 does not record whether it is', job(), under({ global: { tag: '1.25.0' } }));
  await finds(
    'but Kubernetes 1.24 has none',
    job(),
    under({ global: { tag: '1.17.0' } }),
    /; fix: give the pod the label/,
    { clusterVersion: '1.24' },
  );
  await silent('Istio 1.30 detects them', job(), under({ global: { tag: '1.30.3' } }));
  await finds('except on older kubelets', job(), under({ global: { tag: '1.30.3' } }), never, {
    clusterVersion: '1.32',
  });
  await finds('turned off', job({ 'sidecar.istio.io/nativeSidecar': 'false' }), IN_ISTIO, never);
  const byHand = { initContainers: [container({ name: 'istio-proxy', restartPolicy: 'Always' })] };
  await silent('injected by hand, as a native sidecar', job({}, byHand), IN_ISTIO, {
    clusterVersion: '1.32',
  });
  await silent('opted out', job({ [LINKERD]: 'disabled' }), IN_LINKERD);
  const awaiting = {
    containers: [container({ command: ['/linkerd-await', '--shutdown', '--', 'migrate'] })],
  };
  await silent('it stops the proxy', job({}, awaiting), IN_LINKERD);
});

t.test('two meshes', async (t) => {
  const { finds, silent } = expect(t);
  await finds('on a pod', annotated(LINKERD_ON), IN_ISTIO, /^warn .*Istio and Linkerd each select/);
  await finds(
    'on a Namespace',
    namespace({ ...ISTIO_ON, ...OCI_ON }),
    ALL,
    /^warn metadata.labels.*Istio and OCI mesh each select/,
  );
  const moved = workload({}, { metadata: { labels: { [ISTIO_POD]: 'false' }, annotations: LINKERD_ON } });
  await silent('a pod that has moved from one to the other', moved, IN_ISTIO);
});

t.test('malformed objects are never denied', async (t) => {
  for (const wrong of [null, 7, 'text', [null], { a: null }]) {
    const templates = [
      { metadata: wrong, spec: {} },
      { metadata: { labels: wrong, annotations: wrong }, spec: {} },
      { spec: wrong },
      { spec: { containers: wrong, initContainers: wrong } },
      {
        spec: { securityContext: wrong, containers: [{ name: 'app', ports: wrong, securityContext: wrong }] },
      },
    ];
    const workloads = templates.map((template, index) =>
      workload({}, { name: `w${index}`, spec: { template } }),
    );
    for (const cluster of [IN_ISTIO, IN_LINKERD, IN_OCI]) {
      const { findings } = await judge(workloads, { cluster });
      t.same(
        findings.filter(({ rule, action }) => rule.startsWith('sidecar-') && action === 'deny'),
        [],
      );
    }
  }
});
