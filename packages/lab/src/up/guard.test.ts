import assert from 'node:assert/strict';
import { chooseContext, judgeCluster } from './guard.ts';

describe('the context that snug up works on', () => {
  for (const [name, current, others, expected] of [
    ["is the current one when it is kwokctl's", 'kwok-b', ['kwok-kwok'], 'kwok-b'],
    ["is kwokctl's default in place of production", 'prod', ['kwok-a', 'kwok-kwok'], 'kwok-kwok'],
    ["is kwokctl's only one in place of production", 'prod', ['kwok-a'], 'kwok-a'],
    ['is not guessed among several', 'prod', ['kwok-a', 'kwok-b'], 'prod'],
    ['is the current one when kwokctl has none', 'mine', ['prod'], 'mine'],
  ] as const) {
    it(name, () => assert.equal(chooseContext(current, [current, ...others]), expected));
  }
});

describe('the guard of snug up', () => {
  const fake = { metadata: { name: 'fake', annotations: { 'kwok.x-k8s.io/node': 'fake' } } };
  const real = { metadata: { name: 'metal' } };
  for (const [name, facts, expected] of [
    ['runs a day a minute on kwok nodes, whatever the context is called', { nodes: [fake] }, 1440],
    ['does so too when that cluster is named', { nodes: [fake], isNamed: true }, 1440],
    ['takes another time scale there', { nodes: [fake], timeScale: 60 }, 60],
    ["runs on kwokctl's cluster before it has a node", { nodes: [], context: 'kwok-kwok' }, 1440],
    ['waits on another cluster without nodes', { nodes: [] }, 'wait'],
    ['refuses one real node among fake ones', { nodes: [fake, real], context: 'kwok-kwok' }, 'refuse'],
    ['refuses it in real time too', { nodes: [real], timeScale: 1 }, 'refuse'],
    ['runs in real time on real nodes when they are named', { nodes: [real], isNamed: true }, 1],
    ['runs in real time on a named cluster without nodes', { nodes: [], isNamed: true }, 1],
    ['refuses a time scale on real nodes', { nodes: [real], isNamed: true, timeScale: 1440 }, 'refuse'],
  ] as const) {
    it(name, () => {
      const verdict = judgeCluster({ context: 'prod', isNamed: false, ...facts });
      assert.equal(verdict.kind === 'run' ? verdict.timeScale : verdict.kind, expected);
    });
  }
});
