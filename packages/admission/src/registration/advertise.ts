import type { CanaryResult } from '@snug/kube/canary';
import { pause } from '@snug/runtime';
import type { WebhookServer } from '../server/webhook-server.ts';
import type { Candidate } from './candidates.ts';
import type { RegistrationKeeper } from './keeper.ts';
import { selfTest, type Context } from './self-test.ts';

// The API server takes a moment to notice a registration, so an address is given up only after both of these.
const PATIENCE_MS = 1500;
const LEAST_TRIES = 3;
const RETRY_MS = 50;
const SEARCH_AGAIN_MS = 20_000;

/** Registers the first candidate at which the API server gets an answer. If there is none, it keeps looking. */
export async function advertise(
  context: Context,
  candidates: readonly Candidate[],
  server: WebhookServer,
  keeper: RegistrationKeeper,
): Promise<void> {
  const { log, signal } = context;
  const offer = async (candidate: Candidate): Promise<string | undefined> => {
    await server.bind(candidate.listenHost);
    const address = candidate.address(server.port);
    await keeper.register(address);
    return 'url' in address ? address.url : undefined;
  };

  const tried: string[] = [];
  let result: CanaryResult | undefined;
  for (const candidate of candidates) {
    const url = await offer(candidate);
    // A Service, also one named in a URL, leads here only once this pod is ready, which is after this.
    if (!url || (context.kube.isInCluster && candidates.length === 1)) return;
    tried.push(url);
    result = await prove(
      context,
      () => server.lastHost === new URL(url).host || keeper.registeredUrl !== url,
    );
    if (result.ok) return log.info({ url }, 'The API server reaches the webhook');
    // Only silence speaks against an address. A test that could not be run is no reason to listen more widely.
    if (result.fault !== 'unreached') break;
  }

  const cure =
    'If it cannot reach this host there, give --register-by-url and a --webhook-address that it can';
  log.error(
    { tried, problem: result?.ok ? undefined : result?.message, cure },
    'The webhook is not known to be reachable',
  );
  if (candidates.length < 2 || !candidates[0]) return;
  await offer(candidates[0]);
  void pause(SEARCH_AGAIN_MS, signal)
    .then(() => (signal.aborted ? undefined : advertise(context, candidates, server, keeper)))
    .catch((err: unknown) => log.warn({ err }, 'Could not look for an address'));
}

async function prove(context: Context, cameByThisAddress: () => boolean): Promise<CanaryResult> {
  const startMs = performance.now();
  for (let tries = 1; ; tries++) {
    const sentMs = performance.now();
    const result = await selfTest(context);
    if (result.ok && cameByThisAddress()) return result;
    const isGivenUp = sentMs - startMs > PATIENCE_MS && tries >= LEAST_TRIES;
    if (isGivenUp || context.signal.aborted) return result;
    await pause(RETRY_MS, context.signal);
  }
}
