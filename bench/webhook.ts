// Sets up the contestants behind a real API server, and shows that they refuse before it times them.
import { join } from 'node:path';
import { type Cluster, startCluster } from '../test/support/cluster/index.ts';
import { Workspace } from '../test/support/cluster/workspace.ts';
import { eventually } from '../test/support/eventually.ts';
import { AUDIT_POLICY, costRows, requestRows } from './cost.ts';
import { createRows, LANES, releaseRows } from './latency.ts';
import { overloadRows } from './overload.ts';
import { captureReviews } from './support/capture.ts';
import { type Contestant, startBare, startPepr, startToerail } from './support/contestants.ts';
import { progress, type Row } from './support/figures.ts';
import { ADMISSION_POLICY, createLane, peerWebhook } from './support/lanes.ts';
import { send } from './support/load.ts';
import { coreObject, createAll, numbered } from './support/populate.ts';

async function toerailOnLargeCluster(cluster: Cluster): Promise<Contestant> {
  const placed = (index: number): object => ({ name: `app-${index}`, namespace: `team-${index % 5000}` });
  const headless = { spec: { clusterIP: 'None', selector: { app: 'web' }, ports: [{ port: 80 }] } };
  await createLane(cluster, 'toerail');
  await createAll(
    cluster,
    numbered(5000, (index) => coreObject('Namespace', { name: `team-${index}` })),
  );
  await createAll(
    cluster,
    numbered(20_000, (index) => coreObject('ServiceAccount', placed(index))),
  );
  await createAll(
    cluster,
    numbered(20_000, (index) => coreObject('Service', placed(index), headless)),
  );
  const exceptions = numbered(200, (index) => ({
    rule: '*',
    namespaces: [`team-${index}*`],
    reason: 'Measured',
  }));
  return startToerail(cluster, { exceptions });
}

export async function webhookRows(): Promise<Row[]> {
  const audit = new Workspace();
  const auditLog = join(audit.folder, 'audit.log');
  const policyFile = audit.write('policy.json', JSON.stringify(AUDIT_POLICY));
  const apiServerArgs = [`--audit-policy-file=${policyFile}`, `--audit-log-path=${auditLog}`];
  const small = await startCluster({ controllers: false, apiServerArgs });
  const big = await startCluster({ controllers: false });
  try {
    progress('filling the large cluster');
    const large = await toerailOnLargeCluster(big);

    progress('starting the contestants');
    for (const lane of LANES) await createLane(small, lane);
    const { reviews, bad } = await captureReviews(small);
    const [toerail, bare, pepr] = [await startToerail(small), await startBare(small), await startPepr(small)];
    await small.apply([peerWebhook(bare), peerWebhook(pepr), ...ADMISSION_POLICY]);
    for (const contestant of [toerail, large, pepr]) {
      await eventually(
        `${contestant.name} to refuse`,
        async () => (await send(contestant, bad)).allowed === false,
      );
    }
    const bytes = Math.round(Buffer.concat(reviews).length / reviews.length);
    progress(`CPU and memory, on ${reviews.length} reviews of ${bytes} bytes on average`);
    const rows = await costRows({ toerail, large, bare, pepr }, reviews, toerail.limitMiB);
    await big.stop();

    progress('latency');
    rows.push(...(await createRows(small)));
    progress('requests to the API server');
    rows.push(...(await requestRows(small, auditLog, toerail, reviews)));
    progress('a large release');
    rows.push(...(await releaseRows(toerail, reviews)));
    progress('overload');
    return [...rows, ...(await overloadRows(toerail, toerail.limitMiB))];
  } finally {
    await Promise.all([small.stop(), big.stop(), audit.dispose()]);
  }
}
