import type * as z from 'zod';
import { formatPath, type PathSegments } from '../kube/field-path.ts';
import { didYouMean } from '../text/nearest.ts';
import { printableLine, truncate } from '../text/printable.ts';

export interface Mistake {
  path: PathSegments;
  message: string;
}

export interface Problem extends Mistake {
  line: number;
}

export class PolicyError extends Error {
  constructor(
    readonly source: string,
    readonly problems: readonly Problem[],
  ) {
    super(problems.map((problem) => `${printableLine(source)}: ${describeProblem(problem)}`).join('\n'));
  }
}

export function describeProblem({ line, path, message }: Problem): string {
  const place = path.length > 0 ? `line ${line}: ${formatPath(path)}` : `line ${line}`;
  return printableLine(truncate(`${place}: ${message}`, 600));
}

const TYPE_NAMES: Record<string, string> = {
  array: 'a list',
  object: 'a map',
  record: 'a map',
  boolean: 'true or false',
  int: 'a whole number',
  number: 'a number',
  string: 'text',
};

function shown(value: unknown): string {
  if (typeof value === 'object' && value !== null) return Array.isArray(value) ? 'a list' : 'a map';
  return truncate(JSON.stringify(value), 60);
}

/** Rewords zod's issues for someone who is editing YAML. An unknown key's "message" is the valid keys. */
function reword(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.input === undefined) return 'is required';
  switch (issue.code) {
    case 'unrecognized_keys':
      return Object.keys((issue.inst as z.ZodObject).shape).join(' ');
    case 'invalid_type':
      return `must be ${TYPE_NAMES[issue.expected] ?? issue.expected}, not ${shown(issue.input)}`;
    case 'invalid_value': {
      const words = issue.values.map(String);
      const hint = typeof issue.input === 'string' ? `; ${didYouMean(issue.input, words)}` : '';
      return `must be one of ${words.join(', ')}, not ${shown(issue.input)}${hint}`;
    }
    case 'too_small':
      return issue.origin !== 'number' && issue.minimum === 1 ? 'must not be empty' : undefined;
    default:
      return undefined;
  }
}

export function validate<T>(schema: z.ZodType<T>, input: unknown): { value?: T; mistakes: Mistake[] } {
  const { data, error } = schema.safeParse(input, { error: reword });
  const mistakes = (error?.issues ?? []).flatMap((issue): Mistake[] => {
    const path = issue.path as PathSegments;
    if (issue.code !== 'unrecognized_keys') return [{ path, message: issue.message }];
    const noun = formatPath(path) === 'rules' ? 'rule' : 'key';
    return issue.keys.map((key) => ({
      path: [...path, key],
      message: `unknown ${noun}; ${didYouMean(key, issue.message.split(' '))}`,
    }));
  });
  return { value: data, mistakes };
}
