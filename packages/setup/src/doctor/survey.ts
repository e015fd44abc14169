import { RECOMMENDER_ANNOTATIONS } from '@snug/core/annotations';
import { hasStartupBoost, isKwokNode, modeOf, type Node, type Vpa } from '@snug/core/api';
import {
  API,
  hasStatusCode,
  isLive,
  LEASE_NAMES,
  leaseSilenceMs,
  type KubeClient,
  type Lease,
} from '@snug/kube';
import { findProcesses, type InstalledProcess } from '../processes.ts';
import type { Finding } from './finding.ts';

const SHARDS = {
  labelSelector: `${RECOMMENDER_ANNOTATIONS.shardingGroup.key}=${LEASE_NAMES.recommender}-default`,
};

export interface NodeCensus {
  fakeNames: Set<string>;
  realCount: number;
}

/** What several checks need. Each part is read once, and a part that is refused fails only its own checks. */
export interface Survey {
  kube: KubeClient;
  nowMs: number;
  nodes: () => Promise<NodeCensus>;
  processes: () => Promise<InstalledProcess[]>;
  /** Undefined without the CRD. */
  vpas: () => Promise<Vpa[] | undefined>;
  /** Where the autoscaler keeps its Leases. */
  ownNamespace: () => Promise<string>;
  leaseOf: (role: keyof typeof LEASE_NAMES) => Promise<Lease | undefined>;
  /** Of the default recommender: its shards', and its replicas' own. */
  shardLeases: () => Promise<Lease[]>;
}

export type Check = (survey: Survey) => Promise<Finding[]>;

export function startSurvey(kube: KubeClient, givenNamespace?: string): Survey {
  const processes = once(() => findProcesses(kube));
  const ownNamespace = async (): Promise<string> =>
    givenNamespace || ((await processes()).find(({ maker }) => maker === 'Snug')?.namespace ?? 'kube-system');
  const nowMs = Date.now();
  const shardLeases = once(async () =>
    kube.list<Lease>(API.leases, await ownNamespace(), { query: SHARDS }).catch(noneIfForbidden),
  );
  const leaseOf: Survey['leaseOf'] = async (role) => {
    const namespace = await ownNamespace();
    const leader = await kube.find<Lease>(API.leases, { namespace, name: LEASE_NAMES[role] });
    if (role !== 'recommender') return leader;
    // Shards take the leader's place, and either kind of Lease stays behind after a switch.
    const leases = [leader ?? [], await shardLeases()]
      .flat()
      .sort((a, b) => leaseSilenceMs(a, nowMs) - leaseSilenceMs(b, nowMs));
    return leases.find((lease) => isLive(lease, nowMs)) ?? leases[0];
  };
  return {
    kube,
    nowMs,
    processes,
    nodes: once(() => countNodes(kube)),
    vpas: once(() =>
      kube.list<Vpa>(API.vpas).catch((error: unknown) => {
        if (!hasStatusCode(error, 404)) throw error;
        return undefined;
      }),
    ),
    ownNamespace,
    leaseOf,
    shardLeases,
  };
}

/** The recommender is deployed alone, and no VPA asks for more. */
export async function onlyRecommends({ processes, vpas }: Survey): Promise<boolean> {
  const roles = new Set((await processes().catch(noneIfForbidden)).map(({ role }) => role));
  const isAlone = roles.has('recommender') && !roles.has('updater') && !roles.has('admission');
  return isAlone && ((await vpas()) ?? []).every((vpa) => modeOf(vpa) === 'Off' && !hasStartupBoost(vpa));
}

/** For a look that only refines a check, which should not be lost with it. */
export function noneIfForbidden(error: unknown): [] {
  if (hasStatusCode(error, 403)) return [];
  throw error;
}

async function countNodes(kube: KubeClient): Promise<NodeCensus> {
  const census: NodeCensus = { fakeNames: new Set(), realCount: 0 };
  for await (const { items } of kube.pages<Node>(API.nodes)) {
    for (const node of items) {
      if (isKwokNode(node)) census.fakeNames.add(node.metadata.name);
      else census.realCount++;
    }
  }
  return census;
}

function once<T>(read: () => Promise<T>): () => Promise<T> {
  let result: Promise<T> | undefined;
  return () => (result ??= read());
}
