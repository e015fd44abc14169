import { API, discover, hasStatusCode, type KubeClient } from '@snug/kube';
import { pause } from '@snug/runtime';
import { shippedCrds, versionsOver, type Crd } from './crds.ts';

const SERVED_DEADLINE_MS = 60_000;

export interface InstalledCrd {
  name: string;
  outcome: 'created' | 'updated' | 'unchanged';
}

/** Creates or updates the CRDs, also over upstream's, and resolves once the API server serves them. */
export async function installCrds(kube: KubeClient): Promise<InstalledCrd[]> {
  const installed: InstalledCrd[] = [];
  for (const crd of shippedCrds()) {
    installed.push({ name: crd.metadata.name, outcome: await write(kube, crd).catch(explainRefusal) });
  }
  await untilServed(kube);
  return installed;
}

async function write(kube: KubeClient, crd: Crd): Promise<InstalledCrd['outcome']> {
  const before = await kube.find<Crd>(API.crds, crd.metadata);
  if (!before) {
    try {
      await kube.create(API.crds, crd);
      return 'created';
    } catch (error) {
      if (hasStatusCode(error, 409)) return 'unchanged'; // Another installer was quicker.
      throw error;
    }
  }
  if (before.metadata.deletionTimestamp) {
    throw new Error(`The CRD ${crd.metadata.name} is being deleted. Try again once it has gone`);
  }
  // A merge patch keeps the labels and annotations by which Helm or a GitOps tool owns the object.
  const patch = { metadata: crd.metadata, spec: { ...crd.spec, versions: versionsOver(before, crd) } };
  const after = await kube.patch<Crd>(API.crds, crd.metadata, patch);
  return after.metadata.generation === before.metadata.generation ? 'unchanged' : 'updated';
}

function explainRefusal(error: unknown): never {
  if (!hasStatusCode(error, 403)) throw error;
  throw new Error("Installing CRDs takes a cluster administrator's kubeconfig", { cause: error });
}

/** By discovery, which is the last thing to learn of a new kind, and which kubectl needs. */
async function untilServed(kube: KubeClient): Promise<void> {
  const deadlineMs = performance.now() + SERVED_DEADLINE_MS;
  for (const resource of [API.vpas, API.checkpoints]) {
    while (!(await discover(kube, resource))) {
      if (performance.now() > deadlineMs) {
        throw new Error(`The cluster still does not serve ${resource.plural}: see \`kubectl describe crd\``);
      }
      await pause(50);
    }
  }
}
