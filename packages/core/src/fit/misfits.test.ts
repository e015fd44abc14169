import assert from 'node:assert/strict';
import { mock } from 'node:test';
import fc from 'fast-check';
import { apartFrom, node, pod, snapshotOf, times } from '../../../../test/fixtures/fit-examples.ts';
import { findPlace, FitCheck, Misfits, replacementOf } from './index.ts';

const NODES = times(4, (index) => node(`n${index}`, { labels: { zone: `z${index % 2}` } }));
const grown = (old, cpu) => replacementOf(old, { app: { requests: { cpu } } });
const anyNode = fc.constantFrom(...NODES.map(({ metadata }) => metadata.name));
const SPREAD = {
  maxSkew: 1,
  topologyKey: 'zone',
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector: { matchLabels: { app: 'web' } },
};

const worlds = fc.record({
  rules: fc.constantFrom({}, { affinity: apartFrom('web', 'zone') }, { topologySpreadConstraints: [SPREAD] }),
  siblings: fc.array(
    fc.record({
      on: anyNode,
      cpu: fc.constantFrom('500m', '1'),
      wanted: fc.constantFrom('2', '3'),
      bookedOn: fc.option(anyNode, { freq: 2 }),
    }),
    { minLength: 2, maxLength: 5 },
  ),
  othersCpu: fc.array(fc.constantFrom('0', '1', '2', '3'), { minLength: 4, maxLength: 4 }),
});

describe('placing siblings one after another', () => {
  afterEach(() => mock.restoreAll());

  it('gives each the answer that it would get alone', () => {
    const agrees = fc.property(worlds, ({ rules, siblings, othersCpu }) => {
      const olds = siblings.map(({ on, cpu }, index) => pod(`web-${index}`, { on, cpu, ...rules }));
      const others = othersCpu.map((cpu, index) =>
        pod(`other-${index}`, { cpu, on: `n${index}`, app: 'db' }),
      );
      const snapshot = snapshotOf(NODES, [...olds, ...others]);
      const replacements = siblings.map(({ wanted, bookedOn }, index) => {
        const replacement = grown(olds[index], wanted);
        if (bookedOn) snapshot.book(replacement, bookedOn);
        return replacement;
      });
      const misfits = new Misfits(snapshot);
      const gist = ({ kind, nodeName }) => [kind, nodeName];
      for (const each of replacements)
        assert.deepEqual(gist(misfits.findPlace(each)), gist(findPlace(snapshot, each)));
    });
    fc.assert(agrees, { seed: 1, numRuns: 1000 });
  });

  it('asks only its own node for each after the first misfit', () => {
    const olds = times(20, (index) => pod(`web-${index}`, { cpu: '3', on: `n${index}` }));
    const misfits = new Misfits(
      snapshotOf(
        times(20, (index) => node(`n${index}`)),
        olds,
      ),
    );
    const admits = mock.method(FitCheck.prototype, 'admits');
    assert.ok(olds.every((old) => misfits.findPlace(grown(old, '5')).kind === 'unfit'));
    assert.equal(admits.mock.callCount(), 20 + 19);
  });
});
