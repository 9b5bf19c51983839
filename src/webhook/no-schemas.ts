import type { FastifyServerOptions } from 'fastify';

function refuse(): never {
  throw new Error("the bundle leaves out fastify's schema compilers");
}

/** No route has a schema. Without this, fastify would load its compilers all the same. */
export const NO_SCHEMAS: Pick<FastifyServerOptions, 'schemaController'> = {
  schemaController: { compilersFactory: { buildValidator: refuse, buildSerializer: refuse } },
};
