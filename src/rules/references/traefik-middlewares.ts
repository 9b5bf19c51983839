// An Ingress names a Traefik Middleware as `namespace-name@kubernetescrd`, which cannot be taken apart again.
import type { Fault } from '../../engine/finding.ts';
import { setField } from '../../engine/fix.ts';
import type { Context } from '../../engine/rule.ts';
import type { Fact } from '../../facts/fact.ts';
import { Unknown } from '../../facts/source.ts';
import { MIDDLEWARES } from '../../graph/references/route-rows.ts';
import { correctionOf, similarTo } from '../../graph/typos.ts';
import { formatPath } from '../../kube/field-path.ts';
import { memoized, withName } from '../../kube/indexing.ts';
import type { KubeObject } from '../../kube/object.ts';
import { unless } from '../../util/phrases.ts';

const ANNOTATION = 'traefik.ingress.kubernetes.io/router.middlewares';
const PROVIDER = '@kubernetescrd';

/** Traefik makes one dash of whatever is no letter or digit. */
const idOf = ({ metadata }: KubeObject): string =>
  `${metadata.namespace}-${metadata.name}`.replaceAll(/[^a-z\d]+/gi, '-');

const idsOf = memoized((all: readonly KubeObject[]) => all.map(idOf));

function listedBy(ingress: KubeObject | undefined): string[] {
  const listed = ingress?.kind === 'Ingress' ? ingress.metadata.annotations?.[ANNOTATION] : undefined;
  return listed?.split(',').map((item) => item.trim()) ?? [];
}

export function* middlewareFaults({ object, write, facts }: Context): Iterable<Fault | Unknown> {
  const [listed, before] = [listedBy(object), listedBy(write.oldObject)];
  // With no provider, the name is looked up among Ingresses' own, which have no Middlewares.
  const added = listed.filter((item) => item && !before.includes(item) && !/@(?!kubernetescrd$)/.test(item));
  if (added.length === 0) return;

  const reads = MIDDLEWARES.map(({ fact }) => facts.listSoFar(fact as Fact));
  const unknown = reads.find((read) => read.unknown)?.unknown;
  for (const item of added) {
    const id = item.replace(PROVIDER, '');
    if (item !== id && reads.some(({ objects }) => idsOf(objects).includes(id))) continue;
    const meant = reads
      .map(({ objects }) => plainlyMeant(id, objects) ?? (unknown ? undefined : perhapsMeant(id, objects)))
      .find((other) => other !== undefined && !listed.includes(other + PROVIDER));
    if (unknown && (unknown.lookUp ?? !meant)) return yield unknown;
    const create = `create that Middleware, and name it as NAMESPACE-NAME${PROVIDER}`;
    const path = ['metadata', 'annotations', ANNOTATION];
    yield {
      path: formatPath(path),
      message: `no Middleware is called "${item}", so Traefik drops the Ingress's routes${unless(unknown && 'the cluster has one')}`,
      fix: meant
        ? [
            setField(path, listed.map((other) => (other === item ? meant + PROVIDER : other)).join()),
            { or: create },
          ]
        : create,
      // Traefik can be set to name them otherwise, and a chart or an operator may bring one.
      certainty: 'likely',
      secondLook: !meant,
      identity: item,
    };
  }
}

/** The usual mistakes are a typo, and to leave out the provider or the namespace. */
function plainlyMeant(id: string, all: readonly KubeObject[]): string | undefined {
  const [namesake, second] = withName(all, id) ?? [];
  if (idsOf(all).includes(id)) return id;
  return namesake && !second ? idOf(namesake) : correctionOf(id, idsOf(all));
}

/** One of that name in another namespace may be another Middleware, unless the cluster shows that there is none. */
function perhapsMeant(id: string, all: readonly KubeObject[]): string | undefined {
  const namesake = all.find(({ metadata: { name } }) => `-${id}`.endsWith(`-${name}`));
  return namesake ? idOf(namesake) : similarTo(id, idsOf(all));
}
