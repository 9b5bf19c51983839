import { isDeepStrictEqual } from 'node:util';
import { AT_ADMISSION } from '../../delivery/write.ts';
import type { Fault } from '../../engine/finding.ts';
import { editOf, setField, type Step } from '../../engine/fix.ts';
import { type Context, defineRule } from '../../engine/rule.ts';
import { labelledServices } from '../../facts/services.ts';
import { Unknown } from '../../facts/source.ts';
import { workloads } from '../../facts/workloads.ts';
import { inSource } from '../../graph/references/sources.ts';
import { servicesAround, SERVING, workloadsSelectedBy } from '../../graph/selection/backwards.ts';
import {
  declaresNumber,
  hasPort,
  keepsItsPorts,
  type Port,
  portsOf,
  targetNumberOf,
} from '../../graph/selection/ports.ts';
import {
  isService,
  labelsFieldOf,
  labelsOf,
  type Selection,
  SERVICE_SELECTOR,
  targetsOf,
} from '../../graph/selection/selection.ts';
import { formatPath } from '../../kube/field-path.ts';
import { partsOf } from '../../kube/image-reference.ts';
import { kindAndName, type KubeObject, nameOf } from '../../kube/object.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { someOf, unless } from '../../util/phrases.ts';
import { exampleService } from './examples.ts';

const WEB = exampleDeployment(`${PLAIN_CONTAINER}\n    ports: [{name: http, containerPort: 8080}]`);
const WORKER = exampleDeployment(PLAIN_CONTAINER, 'role: worker').replace('name: web', 'name: worker');

export const selectsTooMuch = defineRule({
  id: 'selects-too-much',
  defaultAction: 'warn',
  summary: 'A Service that also selects pods which do not serve its port',
  explanation: `A worker or a database that shares an application's labels gets its share of the requests, and they fail.
The rule reports a Service whose target port is a number that one selected workload declares and another does not.

A canary that declares the same port passes, and one that only runs the same program is undecided. A target port that is
given by name passes too: pods without it are left out.`,
  examples: {
    cluster: `${WEB}---\n${WORKER}`,
    failing: exampleService('web'),
    passing: exampleService('web').replace('8080', 'http'),
  },
  targets: [...targetsOf([SERVICE_SELECTOR]), ...SERVING],
  comparesObjects: true,
  ignoresImages: true,
  needs: [...workloads.values(), labelledServices],
  check: (context) => (isService(context.object) ? faultsOf(context) : []),
  // A scan and the second look meet the Service itself.
  checks: [
    {
      runsIn: [...AT_ADMISSION, 'check'],
      check: (context) => (isService(context.object) ? [] : faultsOf(context)),
    },
  ],
});

function faultsOf(context: Context): (Fault | Unknown)[] {
  if (keepsItsPorts(context)) return [];
  return servicesAround(context).flatMap((selection) => {
    const all = workloadsSelectedBy(context, selection);
    const ports = all.length > 1 ? portsOf(selection.owner) : [];
    return ports.flatMap((port, index) => strayFault(context, selection, all, port, index) ?? []).slice(0, 1);
  });
}

function strayFault(
  context: Context,
  { owner }: Selection,
  all: readonly KubeObject[],
  port: Port,
  index: number,
): Fault | Unknown | undefined {
  const { object, write } = context;
  const number = targetNumberOf(port) ?? 0;
  const servers = all.filter((workload) => declaresNumber(workload, number));
  const undeclared = all.filter((workload) => !servers.includes(workload));
  const strays = undeclared.filter((workload) => !servers.some((one) => runAlike(one, workload)));
  const [server] = servers;
  if (server && undeclared[0] && strays.length === 0)
    return new Unknown(
      'cannot-tell',
      `${nameOf(undeclared[0])} does not declare port ${number}, but runs the same program as ${nameOf(server)}`,
    );
  // A workload hears of it only if it is a stray, or the first that serves.
  if (!server || strays.length === 0 || (servers.includes(object) && servers.length > 1)) return undefined;

  const ofService = (steps: Step): Step => editOf(owner, steps, object);
  const label = Object.entries(labelsOf(server)).find(
    ([key, value]) =>
      !CHANGING_LABEL.test(key) &&
      servers.every((one) => labelsOf(one)[key] === value) &&
      strays.every((one) => labelsOf(one)[key] !== value),
  );
  const name = portsOf(server).find((one) => one.number === number)?.name;
  const isNamedByAll =
    name && servers.every((one) => hasPort(one, { name })) && !strays.some((one) => hasPort(one, { name }));
  const fix = label
    ? ofService(setField(['spec', 'selector', label[0]], label[1]))
    : isNamedByAll
      ? ofService(setField(['spec', 'ports', index, 'targetPort'], name))
      : `give the pods of ${kindAndName(server, write.namespace)} a label of their own, and add it to the Service's selector`;
  const others = someOf(strays.map((one) => kindAndName(one, write.namespace)));
  return {
    path: owner === object ? 'spec.selector' : formatPath(labelsFieldOf(object)),
    message: `Service "${owner.metadata.name}" also selects the pods of ${others}, which do not declare port ${number}, so a share of its requests will fail${unless('they serve it all the same')}`,
    fix: inSource(context, [fix]),
    // A container need not declare the ports that it serves.
    certainty: 'likely',
  };
}

/** A canary differs only in its image's tag. The summary of a stored workload has no image, and so shows nothing. */
function runAlike(one: KubeObject, other: KubeObject): boolean {
  const [first, second] = [one, other].map((workload) =>
    podTemplateOf(workload)?.spec.containers?.map(({ image, command, args, env, envFrom }) => ({
      repository: image && partsOf(image).name,
      settings: [command, args, env, envFrom],
    })),
  );
  return first?.[0]?.repository !== undefined && isDeepStrictEqual(first, second);
}

/** A selector with one of these would lose its pods at the next release. */
const CHANGING_LABEL = /version|chart|revision|hash|pod-name|job-name/;
