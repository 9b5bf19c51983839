// A rule states its fix once, as steps. The words, the edits of `toerail fix` and the webhook's patch come from those.
import yaml from 'js-yaml';
import type { Edit } from '../kube/edits.ts';
import { formatPath, type PathSegments } from '../kube/field-path.ts';
import { isRecord, type KubeObject } from '../kube/object.ts';
import { Command, type KubeTarget } from './command.ts';

/** Merges fields into the map at a path of the judged object. A list replaces the list that is there. */
export interface SetStep {
  in: PathSegments;
  set: Record<string, unknown>;
  /** The name of the list item that the path passes through, such as a container. */
  named?: string;
}

export type Step =
  /** Advice that is no edit and no command. */
  | string
  | Command
  | SetStep
  /** Replaces one item of a list. */
  | { item: PathSegments; becomes: unknown }
  /** Adds items to a list that has `length` of them now. */
  | { in: PathSegments; append: readonly unknown[]; length: number }
  /** Removes a field, or from a list the item of that name or value. */
  | { remove: PathSegments; item?: string }
  /** Another object, to apply as it is. */
  | { apply: object }
  /** Edits of another object's manifest. */
  | { edit: { kind: string; name: string }; steps: Fix }
  /** Replaces all the steps before it. `if` completes "or, if". */
  | { or: Fix; if?: string };

/** Steps to take in order. The first must make sense alone. */
export type Fix = Step | readonly Step[];

export function stepsOf(fix: Fix): readonly Step[] {
  return [fix].flat();
}

export function isSetStep(step: Step): step is SetStep {
  return typeof step === 'object' && 'set' in step;
}

/** The step that gives one field a value. */
export function setField(path: PathSegments, value: unknown): Step {
  const last = path.at(-1) ?? '';
  return typeof last === 'number'
    ? { item: path, becomes: value }
    : { in: path.slice(0, -1), set: { [last]: value } };
}

/** Steps for an object's manifest. They name it, unless it is the one that is judged. */
export function editOf(object: KubeObject, steps: Fix): Step;
export function editOf<T extends Fix>(object: KubeObject, steps: T, judged: KubeObject): T | Step;
export function editOf(object: KubeObject, steps: Fix, judged?: KubeObject): Fix {
  return object === judged ? steps : { edit: { kind: object.kind, name: object.metadata.name ?? '' }, steps };
}

/** A value as the fields that lead to it: `{a: {b: value}}`. */
export function nested(fields: PathSegments, value: unknown): Record<string, unknown> {
  return fields.reduceRight((inner, key) => ({ [key]: inner }), value) as Record<string, unknown>;
}

export function distinctSteps<S extends Step>(steps: readonly S[]): S[] {
  return [...new Map(steps.map((step) => [linesOf(step).join('\n'), step])).values()];
}

/** A line break inside one of these lines is a user's. */
export function linesOf(fix: Fix, target?: KubeTarget): string[] {
  return stepsOf(fix).flatMap((step) => {
    if (typeof step === 'string') return step;
    if (step instanceof Command) return step.text(target);
    if ('set' in step) return `${within(step.in)}set ${flowYaml(step.set).slice(1, -1)}`;
    if ('becomes' in step) return `set ${formatPath(step.item)} to ${flowYaml(step.becomes)}`;
    if ('append' in step) {
      const items = step.append.length > 1 ? `the items ${flowYaml(step.append)}` : flowYaml(step.append[0]);
      return `${within(step.in)}add ${items}`;
    }
    if ('remove' in step) return `remove ${step.item ? `${step.item} from ` : ''}${formatPath(step.remove)}`;
    if ('apply' in step) return manifestLines(step.apply);
    if ('edit' in step)
      return linesOf(step.steps, target).map((line) => `in ${step.edit.kind} "${step.edit.name}": ${line}`);
    const [first, ...rest] = linesOf(step.or, target);
    return [step.if ? `or, if ${step.if}: ${first}` : `or ${first}`, ...rest];
  });
}

/** The fields of the judged object that the steps set, leaving their alternatives out. */
export function editsOf(fix: Fix): Edit[] {
  return stepsOf(fix).flatMap((step) => {
    if (typeof step === 'string') return [];
    if ('set' in step) return leavesOf(step.in, step.set);
    if (!('append' in step)) return [];
    return step.append.map((value, index) => ({ path: [...step.in, step.length + index], value }));
  });
}

function leavesOf(path: PathSegments, value: unknown): Edit[] {
  const fields = isRecord(value) ? Object.entries(value) : [];
  if (fields.length === 0) return [{ path, value }];
  return fields.flatMap(([key, child]) => leavesOf([...path, key], child));
}

function within(path: PathSegments): string {
  return path.length > 0 ? `in ${formatPath(path)}, ` : '';
}

function manifestLines(manifest: object): string[] {
  return yaml.dump(manifest, { lineWidth: -1, noRefs: true, skipInvalid: true }).trimEnd().split('\n');
}

/** YAML on one line. */
export function flowYaml(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(flowYaml).join(', ')}]`;
  if (isRecord(value)) {
    const entries = Object.entries(value).map(([key, item]) => `${flowYaml(key)}: ${flowYaml(item)}`);
    return `{${entries.join(', ')}}`;
  }
  const isPlain =
    typeof value === 'string' && /^(?!(y|n|yes|no|on|off|true|false|null)$)[a-z][\w./-]*$/i.test(value);
  return isPlain ? value : JSON.stringify(value);
}
