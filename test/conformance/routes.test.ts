import { readdirSync, readFileSync } from 'node:fs';
import t from 'tap';
import { judge, SILENT } from '../support/judge.ts';
import { needsShared, sharedPath } from '../support/shared.ts';

t.test("the routers' own examples raise nothing", needsShared(), async (t) => {
  const folder = sharedPath('data', 'routes-valid');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' }).filter((file) =>
    file.endsWith('.yaml'),
  );
  t.equal(files.length, 47);
  for (const file of files) {
    t.same(await judge(readFileSync(`${folder}/${file}`, 'utf8'), { rule: 'route-weights' }), SILENT, file);
  }
});
