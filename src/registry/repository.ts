// The distribution API of one repository, for one look-up. Whatever goes wrong is thrown.
import { createHash } from 'node:crypto';
import * as z from 'zod';
import type { ImageContents, ImageStatus } from '../facts/inquiries.ts';
import type { ImageReference } from '../kube/image-reference.ts';
import { jsonIn } from '../util/json.ts';
import { type Answer, type Call, exchange, isLoopback } from './transport.ts';
import type { Logins } from './logins.ts';

/** Without the OCI types, a registry answers 404 for an OCI image that it has. */
const MANIFEST_TYPES = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');
const MOST_TAGS = 1000;

const digest = z.string().regex(/^sha\d+:[a-f\d]+$/);
const word = z.string().max(256);
const platform = z.object({ os: word, architecture: word });
const keys = z.record(word, z.unknown()).nullish();
const manifestShape = z.object({
  manifests: z
    .array(z.object({ digest, platform: platform.optional() }))
    .max(200)
    .optional(),
  config: z.object({ digest }).optional(),
});
const configShape = platform.extend({
  config: z
    .object({
      User: word.nullish(),
      Entrypoint: z.array(z.string()).nullish(),
      Cmd: z.array(z.string()).nullish(),
      ExposedPorts: keys,
      Volumes: keys,
    })
    .nullish(),
});
const tagsShape = z.object({ tags: z.array(word).nullable() });
const tokenShape = z.object({ token: z.string().optional(), access_token: z.string().optional() });

const nameOf = ({ os, architecture }: z.infer<typeof platform>): string => `${os}/${architecture}`;
const isRefusal = ({ status }: Answer): boolean => status === 401 || status === 403;

function parsed<T>(shape: z.ZodType<T>, { status, body }: Answer): T {
  if (status !== 200) throw new Error(`it answered ${status}`);
  const { data } = shape.safeParse(jsonIn(body.toString()));
  if (!data) throw new Error('its answer is not that of a registry');
  return data;
}

export class Repository {
  #authorization?: string;
  #isLoggedIn = false;

  constructor(
    private readonly image: ImageReference,
    private readonly logins: Logins,
    private readonly limits: Pick<Call, 'named' | 'signal'>,
  ) {}

  async status(): Promise<ImageStatus> {
    const path = `manifests/${this.image.digest ?? this.image.tag}`;
    const answer = await this.#call('HEAD', path);
    if (isRefusal(answer)) return { is: 'refused' };
    if (answer.status === 404) return { is: 'missing', tags: await this.#tags() };
    if (answer.status !== 200) throw new Error(`it answered ${answer.status}`);
    // The header is optional in older registries.
    const found =
      this.image.digest ??
      digest.safeParse(answer.headers['docker-content-digest']).data ??
      `sha256:${createHash('sha256')
        .update((await this.#call('GET', path)).body)
        .digest('hex')}`;
    return { is: 'found', digest: found, isPrivate: this.#isLoggedIn };
  }

  /** Of an index it reads one build, as all come from one Dockerfile. */
  async contents(found: string): Promise<ImageContents> {
    const top = parsed(manifestShape, await this.#call('GET', `manifests/${found}`));
    // Attestations are listed as builds for no system.
    const builds = top.manifests?.filter((build) => build.platform?.os !== 'unknown') ?? [];
    const build = builds.find((one) => one.platform?.os === 'linux') ?? builds[0];
    const manifest = build
      ? parsed(manifestShape, await this.#call('GET', `manifests/${build.digest}`))
      : top;
    if (!manifest.config) throw new Error('its manifest names no configuration');
    const { config, ...own } = parsed(
      configShape,
      await this.#call('GET', `blobs/${manifest.config.digest}`),
    );
    return {
      platforms: [...new Set((build ? builds.map((one) => one.platform ?? own) : [own]).map(nameOf))],
      user: config?.User ?? '',
      hasEntrypoint: Boolean(config?.Entrypoint?.length),
      hasCommand: Boolean(config?.Cmd?.length),
      ports: Object.keys(config?.ExposedPorts ?? {})
        .slice(0, 100)
        .map((port) => Number.parseInt(port, 10)),
      volumes: Object.keys(config?.Volumes ?? {}).slice(0, 100),
    };
  }

  async #tags(): Promise<string[] | undefined> {
    const answer = await this.#call('GET', `tags/list?n=${MOST_TAGS}`);
    if (answer.status === 404) return [];
    return answer.status === 200
      ? (parsed(tagsShape, answer).tags?.slice(0, MOST_TAGS) ?? undefined)
      : undefined;
  }

  /** It tries as nobody first, which is what shows whether a node needs a pull secret. */
  async #call(method: Call['method'], path: string): Promise<Answer> {
    const { host, repository } = this.image;
    const origin = isLoopback(host)
      ? `http://${host}`
      : `https://${host.replace(/^docker\.io$/, 'registry-1.$&')}`;
    const url = new URL(`${origin}/v2/${repository}/${path}`);
    const ask = (): Promise<Answer> =>
      exchange(url, { ...this.limits, method, accept: MANIFEST_TYPES, authorization: this.#authorization });

    let answer = await ask();
    const challenge = answer.headers['www-authenticate'] ?? '';
    if (answer.status !== 401 || this.#authorization) return answer;
    this.#authorization = await this.#token(challenge);
    if (this.#authorization) answer = await ask();
    const login = isRefusal(answer) && (await this.logins(host, this.limits.signal));
    if (!login) return answer;
    this.#isLoggedIn = true;
    this.#authorization = /^bearer /i.test(challenge)
      ? await this.#token(challenge, login)
      : `Basic ${login}`;
    return this.#authorization ? ask() : answer;
  }

  /** A login goes to no token service but the one that its own registry names. */
  async #token(challenge: string, login?: string): Promise<string | undefined> {
    const [realm, service] = ['realm', 'service'].map(
      (key) => new RegExp(`\\b${key}="([^"]*)"`).exec(challenge)?.[1],
    );
    if (!/^bearer /i.test(challenge) || !realm) return undefined;
    const url = new URL(realm);
    if (service) url.searchParams.set('service', service);
    url.searchParams.set('scope', `repository:${this.image.repository}:pull`);
    const answer = await exchange(url, {
      ...this.limits,
      method: 'GET',
      authorization: login && `Basic ${login}`,
    });
    if (isRefusal(answer)) return undefined;
    const { token, access_token: accessToken } = parsed(tokenShape, answer);
    return `Bearer ${token ?? accessToken}`;
  }
}
