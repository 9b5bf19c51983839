import { writeFileSync } from 'node:fs';
import { chartFiles } from '../chart/files.ts';

for (const [path, content] of Object.entries(chartFiles())) writeFileSync(path, content);
