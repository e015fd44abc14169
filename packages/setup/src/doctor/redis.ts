import type { Bus } from '@snug/bus';
import { vpaCondition } from '@snug/core/api';
import { API, type KubeClient } from '@snug/kube';
import { describeError, within } from '@snug/runtime';
import { note, ok, problem, type Finding } from './finding.ts';
import type { Check } from './survey.ts';

const DEADLINE_MS = 10_000;
const CURE = 'Start Redis, or correct REDIS_URL and REDIS_PASSWORD. Until then the updater does nothing.';

/** `openBus` is absent without REDIS_URL: a Redis inside the cluster is out of this command's reach. */
export function redisCheck(openBus: ((kube: KubeClient) => Bus) | undefined): Check {
  return async ({ kube, vpas }) => {
    // The bus waits for this namespace's UID. A user who may not read it must not see Redis blamed.
    if (openBus) await kube.get(API.namespaces, { name: 'kube-system' });
    const direct = openBus && (await probe(() => openBus(kube)));
    if (direct?.level === 'problem') return [direct];

    const settled = (await vpas())?.map((vpa) => vpaCondition(vpa, 'Settled'));
    const complaint = settled?.find((condition) => condition?.reason === 'QueueUnavailable');
    if (complaint) return [problem(`The updater reports: ${complaint.message}`, CURE)];
    return [
      direct ??
        note(
          'Not tried from here. No VPA tells of trouble with it, but one would only while an update is due.',
          'Set REDIS_URL to try it.',
        ),
    ];
  };
}

async function probe(openBus: () => Bus): Promise<Finding> {
  let bus: Bus | undefined;
  try {
    const opened = (bus = openBus());
    const answered = new Promise<void>((resolve) => {
      opened.onRecovered(resolve);
      opened.onLost(resolve);
    });
    await within(DEADLINE_MS, answered);
    if (!bus.problem) return ok('It answers, and takes writes.');
    return problem(`${bus.problem.replace(/\.* Start it.*$/, '')}.`, CURE);
  } catch (error) {
    return problem(`${describeError(error)}.`, CURE);
  } finally {
    await bus?.close();
  }
}
