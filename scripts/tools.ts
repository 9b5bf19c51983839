// tools.ts install|try|report [TOOL...]: `install` fails if a tool cannot be had, `try` goes on without it,
// and `report` says what the tests skipped.
import { existsSync } from 'node:fs';
import { hasTool, installTool, isTool, TEST_TOOLS } from '../test/support/cluster/tools.ts';
import { sharedPath } from '../test/support/shared.ts';

const [mode, ...names] = process.argv.slice(2);
const tools = (names.length > 0 ? names : TEST_TOOLS).map((name) => {
  if (isTool(name)) return name;
  console.error(`There is no tool named "${name}"; test/support/cluster/tools.ts lists them.`);
  return process.exit(2);
});

if (mode === 'report') {
  const missing = [
    ...tools.filter((tool) => !hasTool(tool)),
    ...(existsSync(sharedPath()) ? [] : ['../shared']),
  ];
  if (missing.length > 0) {
    const rule = '!'.repeat(100);
    console.error(`\n${rule}\nNOT ALL TESTS RAN. Those that need these were SKIPPED: ${missing.join(', ')}.`);
    console.error(`Programs are installed by "make tools", with micromamba, mamba or conda.\n${rule}`);
  }
} else {
  for (const tool of tools) {
    const problem = installTool(tool);
    if (problem === undefined) continue;
    console.error(`Cannot install ${tool}: ${problem}`);
    if (mode === 'install' || process.env.CI) process.exitCode = 1;
  }
}
