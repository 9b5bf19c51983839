import { AT_ADMISSION } from '../../delivery/write.ts';
import type { Fault } from '../../engine/finding.ts';
import { editOf, setField } from '../../engine/fix.ts';
import { type Context, defineRule } from '../../engine/rule.ts';
import { templatesWithPorts } from '../../facts/pod-templates.ts';
import { labelledServices } from '../../facts/services.ts';
import { Unknown } from '../../facts/source.ts';
import { workloads } from '../../facts/workloads.ts';
import { inSource } from '../../graph/references/sources.ts';
import { servicesAround, SERVING, workloadsSelectedBy } from '../../graph/selection/backwards.ts';
import {
  declaresNumber,
  keepsItsPorts,
  portsFieldOf,
  portsOf,
  targetNumberOf,
} from '../../graph/selection/ports.ts';
import { isService, labelsOf, SERVICE_SELECTOR, targetsOf } from '../../graph/selection/selection.ts';
import { fieldsAt, formatPath } from '../../kube/field-path.ts';
import { groupBy } from '../../kube/indexing.ts';
import { kindAndName, type KubeObject, nameOf } from '../../kube/object.ts';
import { hasLabels } from '../../kube/selector.ts';
import { podTemplateOf } from '../../kube/workload.ts';
import { podPath } from '../../model/pod/effective-pod.ts';
import { exampleDeployment, PLAIN_CONTAINER } from '../../model/pod/examples.ts';
import { unless } from '../../util/phrases.ts';
import { exampleService } from './examples.ts';
import { mayServe, onlyPortOf } from './served-ports.ts';

const UNDECLARED = 'the pod serves it all the same';

export const portMismatch = defineRule({
  id: 'port-mismatch',
  defaultAction: 'warn',
  summary: 'A target or probe port number that the pod does not seem to serve',
  explanation: `A Service with \`targetPort: 80\` refuses every connection if its pods serve 8080, and a probe on 80 never passes.
A container need not declare its ports, so the rule speaks only where all of this holds:

- the pod declares exactly one port that is not for metrics, and it is another
- the Service has one port
- no argument, variable, probe or ConfigMap of the pod holds the number, and the image does not expose it

The rule also reports a Service that sends only TCP to a port that its pods declare only for UDP.

Where a ConfigMap or Secret that Toerail cannot see may hold the number, the check is undecided. That does not go for
port 80, or where a probe shows which port the pod serves. Images are read only for the hosts of \`bad-image\`.`,
  examples: {
    cluster: exampleDeployment(`${PLAIN_CONTAINER}\n    ports: [{containerPort: 8080}]`),
    failing: exampleService('web', 80),
    passing: exampleService('web', 8080),
  },
  targets: [...targetsOf([SERVICE_SELECTOR]), ...SERVING],
  comparesObjects: true,
  needs: [...workloads.values(), ...templatesWithPorts.values(), labelledServices],
  check: (context) => (isService(context.object) ? targetPortFaults(context) : probeFaults(context)),
  // A scan and the second look meet the Service itself.
  checks: [
    {
      runsIn: [...AT_ADMISSION, 'check'],
      check: (context) => (isService(context.object) ? [] : targetPortFaults(context)),
    },
  ],
});

function* targetPortFaults(context: Context): Iterable<Fault | Unknown> {
  const { object } = context;
  for (const selection of keepsItsPorts(context) ? [] : servicesAround(context)) {
    const { owner } = selection;
    const all = workloadsSelectedBy(context, selection);
    yield* protocolFaults(context, owner, all);
    const [port, second] = portsOf(owner);
    const number = port && !second && targetNumberOf(port);
    const [workload] = all;
    const served = workload && onlyPortOf(workload);
    if (
      !number ||
      !served ||
      all.some((one) => declaresNumber(one, number) || onlyPortOf(one)?.number !== served.number)
    )
      continue;
    const doubt = all.map((one) => mayServe(context, one, number, 'service')).find(Boolean);
    if (doubt instanceof Unknown) yield doubt;
    if (doubt || served.protocol !== port.protocol) continue;
    const edit = setField(['spec', 'ports', 0, 'targetPort'], served.name ?? served.number);
    yield {
      path: owner === object ? 'spec.ports[0].targetPort' : portsFieldOf(object),
      message: `Service "${owner.metadata.name}" sends to port ${number}, but ${kindAndName(workload, owner.metadata.namespace)} declares only ${served.number}, so connections will be refused${unless(UNDECLARED)}`,
      fix: inSource(context, [
        editOf(owner, edit, object),
        { or: `declare containerPort ${number}`, if: 'the pod serves it' },
      ]),
      certainty: 'likely',
    };
  }
}

/** A Service's port is TCP unless it says otherwise. The reverse shows nothing, as a pod's protocol is only a note. */
function* protocolFaults(
  context: Context,
  owner: KubeObject,
  selectedOnes: readonly KubeObject[],
): Iterable<Fault> {
  const { object, write, facts } = context;
  const declared = selectedOnes.flatMap(portsOf);
  if (declared.every(({ protocol }) => protocol === 'TCP')) return;

  const others = facts
    .listSoFar(labelledServices, write.namespace)
    .objects.filter(({ metadata }) => metadata.name !== owner.metadata.name)
    .filter(
      ({ spec }) => spec?.selector && selectedOnes.some((one) => hasLabels(labelsOf(one), spec.selector)),
    );
  const offered = [owner, ...others].flatMap(portsOf);
  for (const [index, port] of portsOf(owner).entries()) {
    const number = targetNumberOf(port);
    const protocols = declared.flatMap((one) => (one.number === number ? one.protocol : []));
    const [protocol] = protocols;
    if (!protocol || port.protocol !== 'TCP' || protocols.includes('TCP')) continue;
    // Whoever offers both has thought about it, and a pod need not declare both.
    if (offered.some((one) => targetNumberOf(one) === number && one.protocol === protocol)) continue;
    const path = ['spec', 'ports', index, 'protocol'];
    yield {
      path: owner === object ? formatPath(path) : portsFieldOf(object),
      message: `${nameOf(owner)} passes on only TCP to port ${number}, which its pods declare only for ${protocol}, so their traffic will not arrive${unless('they serve TCP too')}`,
      fix: inSource(context, [
        editOf(owner, setField(path, protocol), object),
        { or: `declare containerPort ${number} a second time, for TCP`, if: 'the pod serves that' },
      ]),
      certainty: 'likely',
    };
  }
}

function* probeFaults(context: Context): Iterable<Fault | Unknown> {
  const { object } = context;
  const template = podTemplateOf(object);
  const served = template?.spec.containers?.length === 1 ? onlyPortOf(object) : undefined;
  if (!template || !served) return;
  const container = {
    path: podPath(template, 'spec', 'containers', 0),
    value: template.spec.containers?.[0],
  };
  const strays = fieldsAt(container, 'readinessProbe|livenessProbe|startupProbe.*.port').filter(
    ({ value }) => typeof value === 'number' && !declaresNumber(object, value),
  );
  for (const [number, probes] of groupBy(strays, ({ value }) => Number(value))) {
    const doubt = mayServe(context, object, number, 'probe');
    if (doubt instanceof Unknown) yield doubt;
    if (doubt) continue;
    yield {
      path: formatPath(probes[0].path),
      message: `a probe asks port ${number}, but the pod declares only ${served.number}, so the probe will never pass${unless(UNDECLARED)}`,
      fix: inSource(context, [
        ...probes.map(({ path }) => setField(path, served.number)),
        { or: `declare containerPort ${number}`, if: 'the pod serves it' },
      ]),
      certainty: 'likely',
    };
  }
}
