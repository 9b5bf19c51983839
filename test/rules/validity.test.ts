// The differential test holds these rules to real API servers. Here are their words, and what must stay quiet.
import t from 'tap';
import { applyFixes } from '../support/fixes.ts';
import { judge, SILENT } from '../support/judge.ts';
import { matchAll } from '../support/match.ts';
import { manifest } from '../support/objects.ts';
import { container, podWebhook, workload } from '../support/pods/manifests.ts';

const INVALID = { rule: 'invalid-object', cluster: '', clusterVersion: '1.34' };
const UNKNOWN = { ...INVALID, rule: 'unknown-field' };
const running = (fields: object, spec: object = {}) => workload({ containers: [container(fields)], ...spec });
const service = (ports: object[]) => manifest('v1', 'Service', 'web', { spec: { ports } });

const WIDGETS = manifest('apiextensions.k8s.io/v1', 'CustomResourceDefinition', 'widgets.example.com', {
  spec: {
    group: 'example.com',
    scope: 'Namespaced',
    names: { kind: 'Widget', plural: 'widgets' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: {
            type: 'object',
            properties: {
              spec: {
                type: 'object',
                required: ['size'],
                properties: {
                  size: { type: 'integer', minimum: 1 },
                  mode: { type: 'string', enum: ['Fast', 'Safe'] },
                  free: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
                },
              },
            },
          },
        },
      },
    ],
  },
});
const widget = (spec: object) => [WIDGETS, manifest('example.com/v1', 'Widget', 'web', { spec })];

t.test('what the API server refuses is denied, at its field', async (t) => {
  for (const [objects, path] of [
    [running({ ports: [{ name: 'prometheus-metrics-tls', containerPort: 1 }] }), /ports\[0\]\.name$/],
    [running({ volumeMounts: [{ name: 'data', mountPath: '/data' }] }), /volumeMounts\[0\]\.name$/],
    [running({ env: [{ name: 'PORT', value: 8080 }] }), /env\[0\]\.value$/],
    [running({ resources: { requests: { cpu: 2 }, limits: { cpu: 1 } } }), /requests\.cpu$/],
    [workload({}, { metadata: { labels: { version: '1.0+build' } } }), /labels\.version$/],
    [workload({}, { spec: { selector: { matchLabels: { app: 'other' } } } }), /selector|labels/],
    [workload({ restartPolicy: 'Always' }, { kind: 'Job' }), /restartPolicy$/],
    [service([{ port: 80 }, { name: 'b', port: 81 }]), /ports\[0\]\.name$/],
    [widget({}), /^spec\.size$/],
    [widget({ size: 0 }), /^spec\.size$/],
    [widget({ size: 'two' }), /^spec\.size$/],
    [widget({ size: 1, mode: 'fast' }), /^spec\.mode$/],
  ] as const) {
    matchAll(t, (await judge(objects, INVALID)).findings, [{ action: 'deny', path }], String(path));
  }
});

t.test('what it accepts passes', async (t) => {
  for (const objects of [
    running({ env: null, resources: { limits: { cpu: 1, memory: 1e9 } } }),
    running({ imagePullPolicy: '' }),
    running({ fieldOfANewerRelease: true }),
    service([{ port: 80 }]),
    widget({ size: 1, mode: null, free: { anything: [1] } }),
  ]) {
    t.same(await judge(objects, INVALID), SILENT);
  }
});

t.test('a mutating webhook may fill a required field in', async (t) => {
  const injector = { ...podWebhook('a.example.com', {}), kind: 'MutatingWebhookConfiguration' };
  injector.webhooks[0].rules = [
    { apiGroups: ['example.com'], apiVersions: ['*'], resources: ['widgets'], operations: ['CREATE'] },
  ];
  const { findings } = await judge(widget({}), { ...INVALID, cluster: injector });
  matchAll(t, findings, [{ action: 'warn', certainty: 'likely' }]);
});

t.test("a Secret's value is never quoted", async (t) => {
  const secret = manifest('v1', 'Secret', 'db', { data: { password: 'hunter2!' } });
  const { findings } = await judge(secret, INVALID);
  matchAll(t, findings, [{ message: /base64/ }]);
  t.notMatch(JSON.stringify(findings), /hunter2/);
});

t.test('an unknown field is told what was meant, or where it belongs', async (t) => {
  for (const [object, words] of [
    [running({ readinessprobe: { tcpSocket: { port: 80 } } }), /readinessProbe/],
    [running({}, { livenessProbe: { tcpSocket: { port: 80 } } }), /containers/],
    [running({ securityContext: { resources: { limits: { cpu: 1 } } } }), /to spec\S+containers\[0\]$/],
  ] as const) {
    const { findings } = await judge(object, UNKNOWN);
    matchAll(t, findings, [{ action: 'warn', fix: words }]);
  }
  t.same(await judge(widget({ size: 1, free: { anything: 1 } }), UNKNOWN), SILENT);
});

t.test('under server-side apply an unknown field is invalid', async (t) => {
  const object = running({ readinessprobe: {} });
  object.metadata.annotations = { 'argocd.argoproj.io/sync-options': 'ServerSideApply=true' };
  matchAll(t, (await judge(object, INVALID)).findings, [{ action: 'deny', message: /server-side/ }]);
  t.same(await judge(object, UNKNOWN), SILENT, 'and is reported once');
});

t.test('the fix for a misspelt choice mends it', async (t) => {
  const [crd, object] = widget({ size: 1, mode: 'fast' });
  const { findings } = await judge([crd, object], INVALID);
  t.same(await judge([crd, applyFixes(object, findings).edited], INVALID), SILENT);
});

t.test('a field is sent to where it has an effect', async (t) => {
  for (const [object, fix] of [
    [running({ securityContext: { fsGroup: 1000 } }), 'move fsGroup to spec.template.spec.securityContext'],
    [
      running({}, { securityContext: { readOnlyRootFilesystem: true } }),
      'move readOnlyRootFilesystem to spec.template.spec.containers[0].securityContext',
    ],
  ] as const)
    matchAll(t, (await judge(object, UNKNOWN)).findings, [{ fix }]);
  const misnamed = running({}, { volumes: [{ name: 'config', secret: { name: 'settings' } }] });
  matchAll(t, (await judge(misnamed, UNKNOWN)).findings, [{ fix: /secret\.name to secretName/ }]);
});

t.test('a patch, or a template with a placeholder, is only likely to be refused', async (t) => {
  const patch = manifest('apps/v1', 'Deployment', 'web', {
    spec: { template: { spec: { containers: [{ name: 'web' }] } } },
  });
  const unlessPatch = { action: 'warn', message: /unless it is a patch/ };
  matchAll(t, (await judge(patch, INVALID)).findings, [unlessPatch, unlessPatch]);
  for (const name of ['{prefix}-db', '<your-name>', '__NAME__'])
    matchAll(
      t,
      (await judge(manifest('v1', 'ConfigMap', name), INVALID)).findings,
      [{ action: 'warn' }],
      name,
    );
  matchAll(t, (await judge(manifest('v1', 'ConfigMap', 'My_Name'), INVALID)).findings, [{ action: 'deny' }]);
});

t.test("an Ingress's pathType, which the built-in table does not require", async (t) => {
  const backend = { service: { name: 'web', port: { number: 80 } } };
  const check = (path: object, apiVersion = 'networking.k8s.io/v1') =>
    judge(
      manifest(apiVersion, 'Ingress', 'web', {
        spec: { rules: [{ http: { paths: [{ path: '/', backend, ...path }] } }] },
      }),
      INVALID,
    );
  matchAll(t, (await check({})).findings, [{ action: 'deny', message: /pathType is required/ }]);
  matchAll(t, (await check({ pathType: null })).findings, [{ action: 'warn' }]);
  t.strictSame(await check({ pathType: 'Prefix' }), SILENT);
});
