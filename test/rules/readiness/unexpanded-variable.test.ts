import t from 'tap';
import { isUndecided, judge, SILENT } from '../../support/judge.ts';
import { matchAll } from '../../support/match.ts';
import { reading } from '../../support/references.ts';

const check = (container: object) => judge(reading(container), { rule: 'unexpanded-variable' });
const env = (...pairs: string[]) =>
  pairs.map((pair) => ({ name: pair.split('=')[0], value: pair.split('=')[1] }));
const HOST = env('DB_HOST=hunter2');

for (const [container, message, fix] of [
  [{ env: env('URL=//$(DB_HOST)', 'DB_HOST=hunter2') }, /defined below it/, /^move DB_HOST above URL/],
  [{ env: env('DB_HOST=hunter2', 'URL=$(DB_HSOT)') }, /there is only DB_HOST/, /write \$\(DB_HOST\)/],
  [{ env: HOST, args: ['--db=$(DBHOST)'] }, /there is only DB_HOST/, /args, write/],
  [{ env: HOST, args: ['--db=${DB_HOST}'] }, /no shell/, /write \$\(DB_HOST\)/],
  [{ env: HOST, command: ['app', '$DB_HOST'] }, /no shell/, /command, write/],
  [{ env: env('DB_HOST=a', 'DB_HOST=hunter2') }, /set twice/, /keep one/],
  [{ args: ['--name=$(HOSTNAME)'] }, /env lacks it/, /^define HOSTNAME in/],
  [
    {
      env: HOST,
      readinessProbe: { httpGet: { port: 80, httpHeaders: [{ name: 'Host', value: '$(DB_HOST)' }] } },
    },
    /HTTP probe/,
    /exec probe/,
  ],
] as const) {
  const { findings } = await check(container);
  matchAll(t, findings, [{ message, fix, certainty: 'likely' }]);
  t.notMatch(JSON.stringify(findings), 'hunter2', 'no value is quoted');
}

for (const [name, container] of Object.entries({
  'in order': { env: env('DB_HOST=db', 'URL=//$(DB_HOST)') },
  escaped: { env: env('URL=$$(DB_HOST)', 'DB_HOST=db') },
  'envFrom, with nothing amiss': {
    env: env('DB_HOST=db', 'URL=$(DB_HOST)'),
    envFrom: [{ secretRef: { name: 'db' } }],
  },
  "a Job's index": { args: ['--shard=$(JOB_COMPLETION_INDEX)'] },
  'a Service link in an argument': {
    args: ['--api=$(KUBERNETES_SERVICE_HOST):$(KUBERNETES_PORT_443_TCP_PORT)'],
  },
  'a default that an optional key replaces': {
    env: [
      ...HOST,
      { name: 'DB_HOST', valueFrom: { configMapKeyRef: { name: 'db', key: 'host', optional: true } } },
    ],
  },
  'a shell': { env: HOST, command: ['/bin/bash', '-ec'], args: ['run ${DB_HOST} $(date)'] },
  'a script': { env: HOST, command: ['/entrypoint.sh', '${DB_HOST}'] },
  "a program's own placeholder": { env: HOST, args: ['--log=${time}'] },
  'one that builds on the first': { env: env('OPTS=-a', 'OPTS=$(OPTS) -b') },
}))
  t.strictSame(await check(container), SILENT, name);

const envFrom = [{ secretRef: { name: 'db' } }];
isUndecided(
  t,
  await check({ env: env('URL=$(DB_HOST)', 'DB_HOST=db'), envFrom }),
  /envFrom may define DB_HOST/,
);
isUndecided(t, await check({ args: ['--port=$(REDIS_PORT)'] }), /a Service may define REDIS_PORT/);

const prefixed = [{ prefix: 'APP_', ...envFrom[0] }];
for (const [container, message] of [
  [{ env: env('PATH=/opt/bin:$(PATH)') }, /does not see the image's variables/],
  [{ env: env('URL=//$(DB_HOST)') }, /env lacks it/],
  [{ env: env('URL=//$(DB_HOST)'), envFrom: prefixed }, /env lacks it/],
] as const)
  matchAll(t, (await check(container)).findings, [{ message }]);

t.test('a variable with no name hides no typo', async (t) => {
  const { findings } = await check({ env: [{ value: 'x' }, ...env('DB_HOST=a', 'URL=$(DB_HSOT)')] });
  matchAll(t, findings, [{ message: /there is only DB_HOST/ }]);
});
