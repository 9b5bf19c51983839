import type { Fault } from '../../engine/finding.ts';
import type { Fix } from '../../engine/fix.ts';
import { defineRule } from '../../engine/rule.ts';
import { Unknown } from '../../facts/source.ts';
import { correctionOf } from '../../graph/typos.ts';
import { fieldsAt, formatPath, type PathSegments } from '../../kube/field-path.ts';
import { type EffectivePod, type PodContainer, specPath } from '../../model/pod/effective-pod.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { POD_MAKERS, podToCome } from '../../model/pod/makers.ts';
import { nameOfPlace } from '../../model/pod/violation.ts';
import { isServiceVariable } from './variables.ts';

const REFERENCE = /\$\$|\$\(([A-Za-z_][\w.-]*)\)/g;
const SHELL_STYLE = /\$\$|\$\{(\w+)\}|\$([A-Z_][A-Z\d_]+)\b/g;
/** A program that runs a script, or fills in its own arguments. */
const EXPANDS =
  /(^|[\s/])((ba|a|da|z|k)?sh|pwsh|powershell|cmd|envsubst|\S+\.sh)(\.exe)?(\s|$)|(^|\s)-\w{0,4}c[euvx]*\s|\n/;

const IN_HTTP_PROBES = 'readinessProbe|livenessProbe|startupProbe.httpGet.httpHeaders[].value';

/** By the kubelet, and by the controller of an indexed Job. */
const ALWAYS_SET = /^KUBERNETES_|^JOB_COMPLETION_INDEX$/;

const defining = (...variables: string[]): string =>
  exampleDeployment(`${PLAIN_CONTAINER}\n    env:\n${variables.map((one) => `      - ${one}`).join('\n')}`);
const [URL, HOST] = ['{name: URL, value: "http://$(HOST)/"}', '{name: HOST, value: db}'];

export const unexpandedVariable = defineRule({
  id: 'unexpanded-variable',
  defaultAction: 'warn',
  summary: 'A variable that stays literal, or is set twice',
  explanation: `The kubelet expands \`$(NAME)\` from the variables above it, and otherwise leaves the text as it is, with no Event.
The rule finds:

- \`$(NAME)\` in a variable above the definition of \`NAME\`, in \`NAME\` itself, as in \`PATH=/opt/bin:$(PATH)\`, or with no such variable
- \`\${NAME}\` or \`$NAME\` in a command or its arguments, with no shell to expand it
- \`$(NAME)\` in such a command when the container has no such variable, or in a probe's header, where nothing is expanded
- one name twice: the last wins, a later \`kubectl apply\` patches the wrong one, and a server-side apply fails

Where \`envFrom\` or a Service's variables may define the name, the check is undecided. Findings quote no value.`,
  examples: { failing: defining(URL, HOST), passing: defining(HOST, URL) },
  targets: POD_MAKERS,
  oncePerWorkload: true,
  needs: [],
  *check({ write, versions }) {
    const pod = podToCome(write, versions.cluster);
    for (const container of pod?.containers ?? []) {
      if (pod) yield* faultsOf(pod, container);
    }
  },
});

function* faultsOf(pod: EffectivePod, container: PodContainer): Iterable<Fault | Unknown> {
  const { env = [], envFrom = [], command = [], args = [] } = container.spec;
  const names = env.map(({ name }) => name);
  const at = (...path: PathSegments): string => formatPath(specPath(pod, container, ...path));
  const fault = (path: string, problem: string, fix: Fix): Fault => {
    const message = `in ${nameOfPlace({ container })}, ${problem}`;
    // The program may expand the text itself, as make does.
    return { path, message, fix, certainty: 'likely', identity: message };
  };

  /** Why a name stays literal, and the fix. `defined` is how many variables come before it. */
  function lackOf(name: string, path: string, defined: number, isFinal: boolean): [string, Fix] | undefined {
    const index = names.indexOf(name);
    if (index > defined)
      return [`${name} is defined below it`, `move ${name} above ${names[defined]} in ${at('env')}`];
    if (index === defined)
      return ["the kubelet does not see the image's variables", `in ${path}, write the whole value`];
    if (index >= 0 || !/^[A-Z]/.test(name) || ALWAYS_SET.test(name)) return undefined;
    const meant = correctionOf(name, names);
    if (meant) return [`there is only ${meant}`, `in ${path}, write $(${meant})`];
    if (!isFinal || !/^[A-Z\d_]{2,}$/.test(name)) return undefined;
    return [
      "the container's env lacks it, unless a webhook adds it",
      [`define ${name} in ${at('env')}`, { or: `write $$(${name})`, if: 'the program is to get that text' }],
    ];
  }

  function* undefinedIn(
    text: string,
    path: string,
    defined: number,
    isFinal = false,
  ): Iterable<Fault | Unknown> {
    for (const [, name] of text.matchAll(REFERENCE)) {
      const lack = name && lackOf(name, path, defined, isFinal);
      if (!lack) continue;
      const isLink = isServiceVariable(name) && !names.includes(name) && !correctionOf(name, names);
      yield isLink || envFrom.some(({ prefix = '' }) => name.startsWith(prefix))
        ? new Unknown('may-be-supplied', `${isLink ? 'a Service' : 'envFrom'} may define ${name}`)
        : fault(path, `$(${name}) stays literal, as ${lack[0]}`, lack[1]);
    }
  }

  for (const [index, { name, value = '', valueFrom }] of env.entries()) {
    if (value.includes('$('))
      yield* undefinedIn(value, at('env', index, 'value'), index, !value.includes('\n'));
    // The second may be meant to build on the first, or to replace it only where its key is there.
    const isOptional = (valueFrom?.configMapKeyRef ?? valueFrom?.secretKeyRef)?.optional;
    if (names.indexOf(name) < index && !value.includes(`$(${name})`) && !isOptional)
      yield fault(
        at('env', index, 'name'),
        `${name} is set twice, so only the last counts`,
        `keep one ${name} in ${at('env')}`,
      );
  }

  for (const { path, value } of fieldsAt({ path: [], value: container.spec }, IN_HTTP_PROBES)) {
    const [, name] =
      Array.from(String(value).matchAll(REFERENCE)).find(([, one]) => one && names.includes(one)) ?? [];
    if (name)
      yield fault(
        at(...path),
        `$(${name}) stays literal, as nothing is expanded in an HTTP probe`,
        'write the value itself, or use an exec probe that runs a shell',
      );
  }

  const line = [...command, ...args].join(' ');
  if (!line.includes('$')) return;
  const path = at(args.some((word) => word.includes('$')) ? 'args' : 'command');
  const isFinal = !EXPANDS.test(line);
  yield* undefinedIn(line, path, Infinity, isFinal);
  if (!isFinal) return;
  const literal = Array.from(line.matchAll(SHELL_STYLE)).find(([, braced, bare]) =>
    names.includes(braced ?? bare ?? ''),
  );
  if (literal)
    yield fault(
      path,
      `${literal[0]} stays literal, as no shell runs the command`,
      `in ${path}, write $(${literal[1] ?? literal[2]})`,
    );
}
