import { isRecord } from '../kube/object.ts';
import { RULES } from '../rules/index.ts';
import { type Mistake, MOST_PROBLEMS, validateAt } from './problems.ts';
import { CUSTOM_NAME, CUSTOM_PREFIX, faultOfRuleId, isCustomId } from './rule-ids.ts';
import { policySchema, type RuleSettings, type Settings, settingsSchema } from './schema.ts';

const customSettingsSchema = settingsSchema();

/** All of a policy but its custom rules' definitions. Adds what is wrong to `mistakes`. */
export function readSettings(written: Record<string, unknown>, mistakes: Mistake[]): Settings {
  const customNames = Object.keys(isRecord(written.customRules) ? written.customRules : {});
  const { version, rules, customRules, ...settings } =
    validateAt(policySchema, { ...written, ceiling: inLongForm(written.ceiling) }, [], mistakes) ?? {};

  const byRule: Record<string, RuleSettings> = {};
  for (const [id, value] of Object.entries(isRecord(written.rules) ? written.rules : {})) {
    if (mistakes.length >= MOST_PROBLEMS) break;
    const ruleSettings = readRuleSettings(id, inLongForm(value), customNames, mistakes);
    if (ruleSettings) byRule[id] = ruleSettings;
  }
  const result: Settings = { ...settings, rules: byRule };
  for (const [index, { rule: ids }] of (result.exceptions ?? []).entries()) {
    for (const id of ids) {
      const message = mistakes.length < MOST_PROBLEMS && faultOfRuleId(id, customNames);
      if (message) mistakes.push({ path: ['exceptions', index, 'rule'], message });
    }
  }
  return result;
}

function inLongForm(value: unknown): unknown {
  return value === undefined || typeof value === 'object' ? value : { action: value };
}

function readRuleSettings(
  id: string,
  written: unknown,
  customNames: readonly string[],
  mistakes: Mistake[],
): RuleSettings | undefined {
  const path = ['rules', id];
  const builtIn = RULES.find((rule) => rule.id === id);
  if (!builtIn && !(isCustomId(id) && CUSTOM_NAME.test(id.slice(CUSTOM_PREFIX.length)))) {
    const message =
      faultOfRuleId(id, customNames) ?? 'must be the id of one rule; "ceiling" limits all at once';
    mistakes.push({ path, message });
    return undefined;
  }
  const schema = builtIn ? settingsSchema(builtIn.options) : customSettingsSchema;
  const settings = validateAt(schema, written, path, mistakes);
  // The rule's own options come back with their defaults.
  const wasWritten = ([key]: [string, unknown]): boolean => isRecord(written) && Object.hasOwn(written, key);
  return settings && Object.fromEntries(Object.entries(settings).filter(wasWritten));
}
