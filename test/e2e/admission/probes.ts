import assert from 'node:assert/strict';
import { request } from 'node:https';
import { text } from 'node:stream/consumers';
import { KubeClient } from '@snug/kube';
import { runCanary, runSharedCanary } from '@snug/kube/canary';
import { eventually } from '../../support/index.ts';

export const REGISTRATION = ['MutatingWebhookConfiguration', 'vpa-webhook-config'] as const;

const clients = new WeakMap();

export function clientOf(cluster) {
  if (!clients.has(cluster)) clients.set(cluster, KubeClient.connect({ kubeconfig: cluster.kubeconfig }));
  return clients.get(cluster);
}

export function canary(cluster, options = {}) {
  return runCanary(clientOf(cluster), { namespace: 'default', timeoutMs: 20_000, ...options });
}

/** How many of the VPAs one canary proves. */
export async function provedTogether(cluster, vpas) {
  const members = vpas.map((vpa) => ({ vpa, namespaceLabels: {} }));
  return (await runSharedCanary(clientOf(cluster), members)).length;
}

export function untilReachable(cluster, options = {}) {
  return eventually(async () => assert.deepEqual(await canary(cluster, options), { ok: true }));
}

/** Waits until the webhook's cache holds the VPA as it is now. */
export async function untilSeen(cluster, ns, name) {
  await untilReachable(cluster, { namespace: ns.name, vpa: await ns.get('VPA', name) });
}

export async function registeredWebhook(cluster) {
  return (await cluster.api.get(...REGISTRATION)).webhooks[0];
}

/** The pod that the API server would store for this controller. It rejects if the pod is refused. */
export async function dryRunPod(ns, owner, spec, metadata = {}) {
  const { apiVersion, kind } = owner ?? {};
  const ownerReferences = owner && [
    { apiVersion, kind, name: owner.metadata.name, uid: owner.metadata.uid, controller: true },
  ];
  const pod = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { generateName: 'probe-', ownerReferences, ...metadata },
    spec,
  };
  return ns.connection.send('POST', `${await ns.path('Pod')}?dryRun=All`, pod);
}

export function limitRange(...limits) {
  return { apiVersion: 'v1', kind: 'LimitRange', metadata: { name: 'range' }, spec: { limits } };
}

/** One HTTPS request to a port on loopback. */
export async function send(port, { body = '', ...options } = {}) {
  const response = await new Promise((resolve, reject) => {
    const defaults = { method: 'POST', headers: { 'content-type': 'application/json' }, agent: false };
    request({ host: '127.0.0.1', port, rejectUnauthorized: false, ...defaults, ...options }, resolve)
      .on('error', reject)
      .end(body);
  });
  const certificate = response.socket?.getPeerX509Certificate();
  return { code: response.statusCode, headers: response.headers, certificate, body: await text(response) };
}
