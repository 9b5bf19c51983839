import { type Labels, own } from './object.ts';

export interface Requirement {
  key: string;
  operator: string;
  values?: readonly string[];
}

export interface LabelSelector {
  matchLabels?: Labels;
  matchExpressions?: readonly Requirement[];
}

export function hasLabels(labels: Labels | undefined, wanted: Labels | undefined): boolean {
  for (const key in wanted) if (own(labels, key) !== wanted[key]) return false;
  return true;
}

export function isEmptySelector({ matchLabels, matchExpressions }: LabelSelector): boolean {
  return Object.keys(matchLabels ?? {}).length === 0 && !matchExpressions?.length;
}

/** An empty or missing selector selects everything, as in a webhook configuration. */
export function selects(selector: LabelSelector | undefined, labels: Labels | undefined): boolean {
  if (!selector) return true;
  return (
    hasLabels(labels, selector.matchLabels) &&
    (selector.matchExpressions?.every((requirement) => allows(requirement, own(labels, requirement.key))) ??
      true)
  );
}

const integerOf = (text: string | undefined): number => (/^[-+]?\d+$/.test(text ?? '') ? Number(text) : NaN);

/** Whether a label's value, or its absence, meets a requirement. Only those on nodes may compare numbers. */
export function allows({ operator, values }: Requirement, value: string | undefined): boolean {
  switch (operator) {
    case 'In':
    case 'NotIn':
      return (values ?? []).some((listed) => String(listed) === value) === (operator === 'In');
    case 'Exists':
    case 'DoesNotExist':
      return (value !== undefined) === (operator === 'Exists');
    case 'Gt':
      return integerOf(value) > integerOf(values?.[0]);
    case 'Lt':
      return integerOf(value) < integerOf(values?.[0]);
    default:
      return false;
  }
}
