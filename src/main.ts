import { run } from './cli/program.ts';

void run(process.argv).then((status) => (process.exitCode = status));
