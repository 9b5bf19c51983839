import type { Test } from 'tap';
import { judge, type Manifests, type Scene, SILENT } from '../judge.ts';

/** Assertions on one rule. A finding reads `action path: message; fix: ...`, and all of them must be expected. */
export function expectationsOf(rule: string) {
  const outcome = (input: Manifests, cluster: Manifests | undefined, scene?: Scene) =>
    judge(input, { rule, cluster, clusterVersion: '1.34', ...scene });

  return (t: Test) => ({
    async finds(
      name: string,
      input: Manifests,
      cluster: Manifests | undefined,
      wanted: RegExp | RegExp[],
      scene?: Scene,
    ) {
      const { findings, undecided } = await outcome(input, cluster, scene);
      const lines = findings.map(
        ({ action, path, message, fix }) => `${action} ${path}: ${message}; fix: ${fix}`,
      );
      const patterns = [wanted].flat();
      const holds =
        lines.length === patterns.length && patterns.every((pattern, index) => pattern.test(lines[index]));
      t.ok(holds && (cluster === undefined || undecided.length === 0), name, { lines, undecided });
    },
    async silent(name: string, input: Manifests, cluster: Manifests | undefined, scene?: Scene) {
      t.strictSame(await outcome(input, cluster, scene), SILENT, name);
    },
    async undecided(name: string, input: Manifests, cluster?: Manifests, scene?: Scene) {
      const { findings, undecided } = await outcome(input, cluster, scene);
      t.strictSame([findings, undecided.length], [[], 1], name);
    },
  });
}
