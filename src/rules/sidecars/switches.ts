// Labels and annotations that look as if they steered an injector, and do not.
import type { Fault } from '../../engine/finding.ts';
import { formatPath } from '../../kube/field-path.ts';
import type { Metadata } from '../../kube/object.ts';
import { entryOf, type IncomingPod } from '../../model/meshes/incoming-pod.ts';
import type { Mesh, Switch } from '../../model/meshes/mesh.ts';
import { podPath } from '../../model/pod/effective-pod.ts';
import { truncate } from '../../util/printable.ts';

/** Something whose metadata may hold a switch. No injector reads a workload's own. */
interface Holder {
  type: Switch['readOn'][number] | 'workload';
  metadata: Metadata;
  prefix: string;
}

/** A switch as somebody wrote it. */
interface Written {
  known: Switch;
  holder: Holder;
  field: Switch['field'];
  value: string;
}

const FIELDS = ['labels', 'annotations'] as const;
const NOUNS = { labels: 'label', annotations: 'annotation' };

const meansOff = (value: string): boolean => /^(false|disabled?|no?|off|none|0)$/i.test(value);

function holdersOf({ context: { write, object }, metadata, prefix }: IncomingPod): Holder[] {
  const own = { metadata: object.metadata, prefix: '' };
  if (write.kind === 'Namespace') return [{ type: 'namespace', ...own }];
  const template: Holder = { type: 'pod', metadata, prefix };
  return write.kind === 'Pod' ? [template] : [template, { type: 'workload', ...own }];
}

export function* switchFaults(mesh: Mesh, pod: IncomingPod): Iterable<Fault> {
  for (const holder of holdersOf(pod)) {
    for (const known of mesh.switches) {
      for (const field of FIELDS) {
        const value = entryOf(holder.metadata, field, known.key);
        if (!value) continue;
        const written = { known, holder, field, value };
        const fault = isRead(written) ? invalidValue(mesh, written) : misplaced(mesh, written, pod);
        if (!fault) continue;
        const path = formatPath(podPath(holder, 'metadata', field, known.key));
        yield { path, ...fault, certainty: 'likely' };
      }
    }
  }
}

function isRead({ known, holder: { type }, field }: Written): boolean {
  if (type === 'workload' || !known.readOn.includes(type)) return false;
  return field === known.field || (type === 'pod' && known.bothFieldsOnPods === true);
}

/** The switch's own word for what a value seems to mean. */
function spelling({ values }: Switch, value: string): string {
  if (!values || values.on.includes(value)) return value;
  return meansOff(value) ? values.off : (values.on[0] ?? value);
}

function invalidValue(mesh: Mesh, { known, value }: Written): Omit<Fault, 'path'> | undefined {
  const meant = spelling(known, value);
  if (meant === value) return undefined;
  return {
    message: `${mesh.name} does not know the value "${truncate(value, 40)}" for ${known.key}, so ${known.ifInvalid ?? 'nothing is injected'}`,
    fix: `use "${meant}" to turn injection ${meansOff(value) ? 'off' : 'on'}`,
  };
}

function misplaced(mesh: Mesh, written: Written, pod: IncomingPod): Omit<Fault, 'path'> | undefined {
  const { known, holder, field, value } = written;
  const reader = holder.type === 'namespace' ? 'namespace' : 'pod';
  const isReadHere = ({ readOn }: Switch): boolean => readOn.includes(reader);
  const proper = isReadHere(known) ? known : mesh.switches.find((other) => isReadHere(other) && other.values);
  if (!proper || isHarmless(mesh, written, proper, pod)) return undefined;

  const meant = spelling(proper, value);
  const noun = NOUNS[proper.field];
  const where = known.readOn.map((type) => `${type}s`).join(' and ');
  const here = holder.type === 'workload' ? `the ${pod.context.write.kind} itself` : `a ${holder.type}`;
  return {
    message:
      `${mesh.name} reads ${known.key} among the ${known.field} of ${where}, so as ${field === 'labels' ? 'a label' : 'an annotation'} ` +
      `on ${here} it does not turn injection ${meansOff(value) ? 'off' : 'on'}`,
    fix:
      reader === 'namespace'
        ? `replace it with the ${noun} ${proper.key}: "${meant}"`
        : `in ${pod.path('metadata', proper.field)}, set ${proper.key}: "${meant}"`,
  };
}

/** Charts copy labels everywhere. A stray switch does no harm while the pods get what it asks for. */
function isHarmless(
  mesh: Mesh,
  { known, holder, value }: Written,
  proper: Switch,
  pod: IncomingPod,
): boolean {
  const read = holder.type === 'workload' ? pod.metadata : holder.metadata;
  if (entryOf(read, proper.field, proper.key) === spelling(proper, value)) return true;
  // The same mistake on the template is reported there.
  if (holder.type === 'workload' && FIELDS.some((field) => entryOf(read, field, known.key) === value))
    return true;
  if (!meansOff(value) && pod.container(mesh.proxy)) return true;
  return known.hasOtherUse?.(pod) || pod.context.facts.attempt(() => mesh.isWanted(pod)) === !meansOff(value);
}
