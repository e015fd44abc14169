import assert from 'node:assert/strict';
import { slimVpa } from './vpa.ts';

const slimmed = (targetRef, status?) => slimVpa({ metadata: { name: 'v' }, spec: { targetRef }, status });

describe('a VPA in the cache', () => {
  for (const [kind, apiVersion, expected] of [
    ['daemonset', 'apps/v1', 'DaemonSet'],
    ['Cronjob', undefined, 'CronJob'],
    ['Daemonset', 'example.com/v1', 'Daemonset'],
  ]) {
    it(`reads the kind ${kind} of ${apiVersion ?? 'no group'} as ${expected}`, () => {
      assert.equal(slimmed({ apiVersion, kind, name: 'web' }).spec.targetRef.kind, expected);
    });
  }

  const figures = { recommendation: {}, nodeGroups: {}, conditions: [{ type: 'RecommendationProvided' }] };
  for (const [whose, targetName, expected] of [
    ['its own target', 'web', { ...figures, targetName: 'web' }],
    ['a recommender that names no target', undefined, figures],
    ['a former target', 'old', { conditions: [] }],
  ]) {
    it(`${targetName === 'old' ? 'lacks' : 'has'} the figures of ${whose}`, () => {
      const { status } = slimmed({ kind: 'Deployment', name: 'web' }, { ...figures, targetName });
      assert.deepEqual(JSON.parse(JSON.stringify(status)), expected);
    });
  }
});
