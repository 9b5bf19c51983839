import type { ApiClient } from '../cluster/client.ts';
import { type Setting, versionsFor } from '../engine/setting.ts';
import { type FactSource, OFFLINE } from '../facts/source.ts';
import { formatRelease, type Release } from '../kube/release.ts';
import type { PolicyDocument } from '../policy/document.ts';
import { readPolicyFiles } from '../policy/files.ts';
import { mergePolicies } from '../policy/merge.ts';
import { undefinedCustomRules } from '../policy/rule-ids.ts';
import { tableNotices } from '../rules/apis/table-notice.ts';
import { readSnapshot } from '../snapshot/read.ts';
import { messageOf } from '../text/phrases.ts';
import type { SettingOptions } from './setting-options.ts';

interface LoadedSetting {
  setting: Setting;
  /** What the user should know before trusting the verdicts. */
  notices: string[];
  /** Set if the facts are the live cluster's. */
  client?: ApiClient;
}

interface Cluster {
  source: FactSource;
  clusterVersion?: Release;
  policies?: { documents: PolicyDocument[]; problems: string[] };
  client?: ApiClient;
}

/** `--policy` replaces the policies of the cluster or snapshot. `wholeLists` is LookupSource's. */
export async function loadSetting(
  options: SettingOptions,
  { wholeLists = false } = {},
): Promise<LoadedSetting> {
  const given = options.policy && (await readPolicyFiles(options.policy));
  const notices: string[] = [];
  let cluster: Cluster = { source: OFFLINE };
  if (options.snapshot !== undefined) {
    const snapshot = await readSnapshot(options.snapshot);
    if (snapshot.isEmpty) notices.push('the snapshot is empty, so the cluster is taken to hold nothing');
    cluster = snapshot;
  } else if (options.cluster) {
    cluster = await liveCluster(options, wholeLists);
  }

  const documents = given ?? cluster.policies?.documents ?? [];
  const policy = mergePolicies(documents);
  notices.push(...documents.flatMap((document) => undefinedCustomRules(document, documents)));
  if (!given) notices.push(...(cluster.policies?.problems ?? []));
  const versions = versionsFor(
    policy,
    options.clusterVersion ?? cluster.clusterVersion,
    options.targetVersion,
  );
  const target = formatRelease(versions.target);
  notices.push(...tableNotices(versions.target));
  if (options.targetVersion !== undefined && options.targetVersion < versions.target) {
    notices.push(
      `the cluster already runs ${target}, so that is the target, not ${formatRelease(options.targetVersion)}`,
    );
  }
  const setting = { policy, source: cluster.source, versions, now: Date.now() };
  return { setting, notices, client: cluster.client };
}

async function liveCluster(options: SettingOptions, wholeLists: boolean): Promise<Cluster> {
  const { LookupSource } = await import('../cluster/lookup-source.ts');
  const { readClusterPolicies } = await import('../cluster/policies.ts');
  const { client, clusterVersion } = await reachCluster(options);
  const policies = options.policy ? undefined : await readClusterPolicies(client, options.policyNamespace);
  return { source: new LookupSource(client, { wholeLists }), clusterVersion, policies, client };
}

/** Throws, naming the server, if it does not answer. */
export async function reachCluster(
  options: SettingOptions,
): Promise<{ client: ApiClient; clusterVersion: Release }> {
  const { connect, readClusterVersion } = await import('../cluster/connect.ts');
  const client = await connect(options);
  try {
    return { client, clusterVersion: await readClusterVersion(client) };
  } catch (error) {
    throw new Error(`cannot read the cluster at ${client.initial.server.origin}: ${messageOf(error)}`);
  }
}
