import { X509Certificate } from 'node:crypto';
import { setMaxListeners } from 'node:events';
import { networkInterfaces } from 'node:os';
import { Targets, type PagePace } from '@snug/kube';
import { FitFeed } from '@snug/kube/fit';
import { SizingSources } from '@snug/kube/sizing';
import { compileInShortSteps, keepGarbageYoung, pause, putMainThreadFirst, repeat } from '@snug/runtime';
import { followCertificateFiles } from './certificates/from-files.ts';
import { keepOwnCertificates } from './certificates/from-secret.ts';
import { expiryMs } from './certificates/renewal.ts';
import type { Certificates } from './certificates/source.ts';
import { whyUnusable } from './certificates/unusable.ts';
import type { AdmissionConfig, AdmissionContext, RegistrationSettings } from './config.ts';
import { renewStatusLease } from './heartbeat.ts';
import { createAdmissionMetrics, type AdmissionMetrics } from './metrics.ts';
import { receiptSender } from './receipts.ts';
import { advertise } from './registration/advertise.ts';
import { candidatesFor } from './registration/candidates.ts';
import { parseLabels } from './registration/desired.ts';
import { RegistrationKeeper } from './registration/keeper.ts';
import { selfTest, watchSelf } from './registration/self-test.ts';
import { RelistPace } from './relist-pace.ts';
import { createReviewer, type Reviewer } from './review/reviewer.ts';
import { createHandler } from './server/exchange.ts';
import { tlsPolicy } from './server/tls-policy.ts';
import { WebhookServer } from './server/webhook-server.ts';

// A Service goes on sending to a pod for a moment after that pod was told to stop.
const SERVICE_LAG_MS = 3000;

export async function startAdmission(
  context: AdmissionContext,
  config: AdmissionConfig,
): Promise<{ stop(): Promise<void> }> {
  const { kube, log, signal, health, ownNamespace } = context;
  keepGarbageYoung();
  compileInShortSteps();
  let state: 'starting' | 'serving' | 'stopping' = 'starting';
  health.addLivenessCheck(() => (state === 'starting' ? 'The webhook is not serving yet' : undefined));
  health.addReadinessCheck(() => (state === 'stopping' ? 'Stopping' : undefined));

  const candidates = candidatesFor(config, ownNamespace, networkInterfaces());
  const metrics = createAdmissionMetrics(context.registry);
  const { review, synced } = startReviewer(context, config, metrics);
  const policy = tlsPolicy(config.tls);
  if (policy.droppedCiphers.length > 0) {
    log.warn({ ciphers: policy.droppedCiphers }, 'Ignored unknown or insecure --tls-ciphers');
  }
  const server = new WebhookServer(createHandler(review, metrics), policy, config.port);
  await server.bind(candidates[0]?.listenHost);
  // A replica that is draining must not undo its successor's registration.
  const draining = new AbortController();
  const keeping = { ...context, signal: AbortSignal.any([signal, draining.signal]) };
  setMaxListeners(0, keeping.signal);
  const keeper = config.registration && startKeeper(keeping, config.registration, metrics);

  let latest: Certificates | undefined;
  let isWarm = false;
  const onCertificates = (certificates: Certificates): void => {
    latest = certificates;
    if (!isWarm) return;
    server.use(certificates);
    keeper?.trust(certificates.caBundle);
    const expiry = new Date(expiryMs(new X509Certificate(certificates.cert)));
    metrics.certificateExpiry.set(expiry.getTime() / 1000);
    if (expiry.getTime() > Date.now()) log.info({ port: server.port, expiry }, 'Serving the webhook');
    else
      log.error(
        { expiry },
        'The certificate in --tls-cert-file has expired: replace it, or let Snug issue its own',
      );
  };
  const hosts = [...new Set(candidates.map(({ host }) => host))];
  await ('certFile' in config.certificates
    ? followCertificateFiles(config.certificates, context, onCertificates, keeper ? hosts : [])
    : keepOwnCertificates(context, config.certificates, hosts, onCertificates));
  // Unready, it does not replace a working replica. Behind a URL, a proxy may have a certificate of its own.
  const dialled = keeper && config.route.kind === 'service' ? hosts : [];
  const certificateProblem = (): string | undefined =>
    latest && whyUnusable(latest.cert, dialled, Date.now());
  if ('certFile' in config.certificates) {
    health.addReadinessCheck(certificateProblem);
    if (certificateProblem()) log.error(`${certificateProblem()}, so this replica stays unready`);
  }
  await synced();
  putMainThreadFirst();
  isWarm = true;
  if (latest) onCertificates(latest);

  if (keeper) await advertise(context, candidates, server, keeper);
  const { name, namespace = ownNamespace, intervalMs } = config.lease;
  const boost = { isOn: context.gates.CPUStartupBoost, mostMillicores: config.maxBoostMillicores };
  repeat(intervalMs, { action: 'renew the status Lease', log, signal }, () =>
    renewStatusLease(kube, { name, namespace }, intervalMs, boost),
  );
  state = 'serving';
  if (config.selfTestIntervalMs) void watchSelf(keeping, config.selfTestIntervalMs, metrics.selfTest);

  return {
    async stop() {
      state = 'stopping';
      draining.abort();
      server.beginDraining();
      if (kube.isInCluster) await pause(SERVICE_LAG_MS);
      await server.close();
    },
  };
}

function startReviewer(
  context: AdmissionContext,
  { maxBoostMillicores }: AdmissionConfig,
  metrics: AdmissionMetrics,
): { review: Reviewer; synced: () => Promise<unknown> } {
  const { gates, bus, log } = context;
  const pace = new RelistPace();
  const paceRelist: PagePace = (fetchPage, isHurried) => pace.run(fetchPage, isHurried);
  const watching = { ...context, relistPageSize: () => pace.pageSize, paceRelist };
  const targets = new Targets(watching);
  const fit = new FitFeed(watching, { roomsOnly: true });
  const sources = new SizingSources(watching, {
    owners: targets.owners,
    gates,
    maxBoostMillicores,
    snapshot: fit.snapshot,
  });
  const review = createReviewer({ targets, sources, gates, metrics, sendReceipt: receiptSender(bus) }, log);
  return {
    review(request) {
      pace.noteReview();
      return review(request);
    },
    synced: () => Promise.all([targets.synced(), fit.synced(), sources.synced()]),
  };
}

function startKeeper(
  context: AdmissionContext,
  settings: RegistrationSettings,
  metrics: AdmissionMetrics,
): RegistrationKeeper {
  const labels = parseLabels(settings.labels);
  if (!labels) context.log.warn('Ignored --webhook-labels: write them as key:value,key:value');
  return new RegistrationKeeper(context, {
    ...settings,
    labels: labels ?? {},
    scope: context.scope,
    writes: metrics.registrationWrites,
    isAnswered: async () => (await selfTest(context)).ok,
  });
}
