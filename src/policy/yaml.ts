import yaml from 'js-yaml';

function plainScalar(
  tag: string,
  pattern: Pick<RegExp, 'test'>,
  construct: (text: string) => unknown,
): yaml.Type {
  const resolve = (text: string | null): boolean => pattern.test(text ?? '');
  return new yaml.Type(`tag:yaml.org,2002:${tag}`, { kind: 'scalar', resolve, construct });
}

/** Types only the scalars that lose nothing by it, so `1.30`, `off` and dates stay as they were typed. */
export const POLICY_YAML: yaml.LoadOptions = {
  schema: yaml.FAILSAFE_SCHEMA.extend({
    implicit: [
      plainScalar('null', /^(~|null|)$/, () => null),
      plainScalar('bool', /^(true|false)$/, (text) => text === 'true'),
      plainScalar('int', /^(0|-?[1-9]\d{0,14})$/, Number),
      plainScalar(
        'float',
        { test: (text) => /^-?\d+\.\d+$/.test(text) && String(Number(text)) === text },
        Number,
      ),
      plainScalar('merge', /^<<$/, (text) => text),
    ],
  }),
};
