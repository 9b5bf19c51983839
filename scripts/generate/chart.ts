import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { installTool } from '../../test/support/cluster/tools.ts';
import { chartFiles } from '../chart/files.ts';
import { manifestFiles } from '../chart/manifests.ts';

function write(files: Record<string, string>): void {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content);
  }
}

write(chartFiles());
const problem = installTool('helm-3');
if (problem)
  throw new Error(`The plain manifests are rendered by Helm, which cannot be installed: ${problem}`);
write(manifestFiles());
