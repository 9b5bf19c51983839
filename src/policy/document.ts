import yaml from 'js-yaml';
import { isRecord } from '../kube/object.ts';
import { lineAt, offsetOf, parsePositions } from '../manifests/yaml-positions.ts';
import { RULES } from '../rules/index.ts';
import { didYouMean } from '../text/nearest.ts';
import { messageOf } from '../text/phrases.ts';
import { type Mistake, PolicyError, validate } from './problems.ts';
import { policySchema } from './schema.ts';
import { POLICY_YAML } from './yaml.ts';

/** Both far above real use: a ConfigMap holds at most 1 MiB. */
const MOST_CHARACTERS = 1024 * 1024;
const MOST_VALUES = 100_000;
const MOST_PROBLEMS = 20;

/** One valid policy, as it was written: no defaults, so that merging sees only what its author set. */
export interface PolicyDocument {
  /** The ConfigMap or file that it came from. */
  source: string;
  settings: Record<string, unknown>;
}

/** Throws a PolicyError that lists every problem with its line. `firstLine` places the text in its file. */
export async function parsePolicy(text: string, source: string, firstLine = 1): Promise<PolicyDocument> {
  const settings = readSettings(text, source, firstLine);
  const { value, mistakes } = validate(policySchema, settings);
  if (value) mistakes.push(...unknownRules(value.exceptions));
  if (mistakes.length === 0) return { source, settings };

  const positions = parsePositions(text, POLICY_YAML);
  const problems = mistakes.slice(0, MOST_PROBLEMS).map((mistake) => ({
    ...mistake,
    line: firstLine - 1 + lineAt(text, offsetOf(positions, mistake.path)),
  }));
  throw new PolicyError(
    source,
    problems.sort((a, b) => a.line - b.line),
  );
}

function readSettings(text: string, source: string, firstLine: number): Record<string, unknown> {
  try {
    if (text.length > MOST_CHARACTERS) throw new Error('a policy may be at most 1 MiB long');
    const settings = withoutBlanks(yaml.load(text, POLICY_YAML) ?? {}, { left: MOST_VALUES });
    if (!isRecord(settings)) throw new Error('a policy is a map, with keys such as "rules"');
    return isRecord(settings.rules) ? { ...settings, rules: inLongForm(settings.rules) } : settings;
  } catch (error) {
    const syntax = error instanceof yaml.YAMLException ? error : undefined;
    const message = syntax ? `broken YAML: ${syntax.reason}` : messageOf(error);
    throw new PolicyError(source, [{ line: firstLine + (syntax?.mark?.line ?? 0), path: [], message }]);
  }
}

/**
 * Drops `rules:` and the like when all beneath it is commented out. A blank inside a list item stays and is
 * refused: there, a forgotten `namespaces:` would widen an exception to the whole cluster.
 */
function withoutBlanks(value: unknown, budget: { left: number }, inList = false): unknown {
  if (--budget.left < 0) throw new Error(`a policy may hold at most ${MOST_VALUES} values, aliases expanded`);
  if (Array.isArray(value)) return value.map((item) => withoutBlanks(item, budget, true));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value)
      .filter(([, child]) => inList || child !== null)
      .map(([key, child]) => [key, withoutBlanks(child, budget, inList)]),
  );
}

function inLongForm(rules: Record<string, unknown>): Record<string, unknown> {
  return Object.fromEntries(
    Object.entries(rules).map(([id, settings]) => [
      id,
      typeof settings === 'object' ? settings : { action: settings },
    ]),
  );
}

function unknownRules(exceptions: readonly { rule: readonly string[] }[]): Mistake[] {
  const ids = RULES.map((rule) => rule.id);
  return exceptions.flatMap(({ rule }, index) =>
    rule
      .filter((id) => id !== '*' && !ids.includes(id))
      .map((id) => ({
        path: ['exceptions', index, 'rule'],
        message: `unknown rule "${id}"; ${didYouMean(id, ids)}`,
      })),
  );
}
