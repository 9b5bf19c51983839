import Fastify, { type FastifyInstance } from 'fastify';
import { prometheusContentType } from 'prom-client';
import type { Metrics } from './metrics.ts';
import { NO_SCHEMAS } from './no-schemas.ts';

/** Health, readiness and metrics in plain HTTP. `waitingFor` names what keeps the replica unready. */
export function createProbeServer(metrics: Metrics, waitingFor: () => string | undefined): FastifyInstance {
  const app = Fastify({ ...NO_SCHEMAS, requestTimeout: 10_000, forceCloseConnections: true });
  app.get('/healthz', () => 'ok\n');
  app.get('/readyz', (_request, reply) => {
    const missing = waitingFor();
    return missing === undefined ? 'ok\n' : reply.code(503).send(`not ready: ${missing}\n`);
  });
  app.get('/metrics', (_request, reply) => {
    reply.type(prometheusContentType);
    return metrics.exposition();
  });
  return app;
}
