import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  apartFrom,
  node,
  owner,
  pod,
  snapshotOf,
  spreadOver,
  times,
} from '../../../../test/fixtures/fit-examples.ts';
import { controllerOf, keyOf } from '../api/index.ts';
import { contenderOf, findPlace, FitCheck, replacementOf } from './index.ts';

const arrivalOf = (old, cpu, more = {}) => ({
  pod: replacementOf(old, { app: { requests: { cpu } } }),
  replacesKey: keyOf(old),
  ...more,
});

const ownedBy = (kind) => ({ ownerReferences: owner(kind) });

describe('replacements that vie for room', () => {
  const ofOne = (options) => ['a', 'b'].map((name) => node(name, { cpu: '1', ...options }));
  const pools = ['a', 'b'].map((name) => node(name, { cpu: '1', labels: { pool: name } }));
  const inPool = ({ on }) => ({ nodeSelector: { pool: on } });
  const apart = () => ({ app: 'web', affinity: apartFrom('web') });

  // The first, on node a, has been evicted. The second, on b, is to be.
  for (const [name, nodes, [first, second], isContested, optionsOf] of [
    ['either has a second node', ofOne(), ['900m', '200m'], false],
    ['a small one may take the only node of a large one', ofOne(), ['900m', '200m'], true, 'neighbour on b'],
    ['the large one comes second', ofOne(), ['200m', '900m'], true, 'neighbour on a'],
    ['both fit the only node', ofOne(), ['600m', '200m'], false, 'neighbour on b'],
    ['they have other pools', pools, ['900m', '900m'], false, inPool],
    [
      'only one node has a slot',
      [node('a', { pods: 1 }), node('b', { unschedulable: true })],
      ['1', '1'],
      true,
    ],
    [
      'that node has two slots',
      [node('a', { pods: 2 }), node('b', { unschedulable: true })],
      ['1', '1'],
      false,
    ],
    [
      'siblings keep apart, on one node',
      [node('a'), node('b', { unschedulable: true })],
      ['1', '1'],
      true,
      apart,
    ],
    ['siblings keep apart, on two nodes', [node('a'), node('b')], ['1', '1'], false, apart],
  ]) {
    it(`are ${isContested ? '' : 'not '}held apart where ${name}`, () => {
      const olds = ['a', 'b'].map((on) =>
        pod(`on-${on}`, {
          cpu: '100m',
          on,
          app: on,
          ...(typeof optionsOf === 'function' && optionsOf({ on })),
        }),
      );
      const neighbours =
        typeof optionsOf === 'string' ? [pod('x', { cpu: '500m', on: optionsOf.at(-1) })] : [];
      const snapshot = snapshotOf(nodes, [...olds, ...neighbours]);
      const [open, newcomer] = [arrivalOf(olds[0], first), arrivalOf(olds[1], second)];
      snapshot.book(open.pod, 'a');
      const loads = () => JSON.stringify([...snapshot.hosts.values()].map(({ load }) => load.requested));
      const before = loads();
      assert.equal(contenderOf(snapshot, newcomer, [open]), isContested ? open : undefined);
      assert.equal(loads(), before);
    });
  }

  it("leave a slow daemon's room to it where they come at once, and have room elsewhere", () => {
    const daemon = pod('agent', { cpu: '900m', on: 'full', metadata: ownedBy('DaemonSet') });
    const isHeld = (kind) => {
      const due = pod('due', { cpu: '100m', on: 'roomy', metadata: ownedBy(kind) });
      const snapshot = snapshotOf([node('full', { cpu: '1' }), node('roomy')], [daemon, due]);
      return contenderOf(snapshot, arrivalOf(due, '300m'), [arrivalOf(daemon, '800m')]) !== undefined;
    };
    assert.deepEqual(['ReplicaSet', 'StatefulSet'].map(isHeld), [false, true]);
  });

  for (const [name, shunned, nodeCount, app] of [
    ['that keep apart hold up no other workload', 'db', 3, 'web'],
    ['that keep from another workload do not hold up one another', 'batch', 1, 'db'],
  ]) {
    it(`of siblings ${name}`, () => {
      const metadata = ownedBy('StatefulSet');
      const olds = times(4, (index) =>
        index < 3 || app === 'db'
          ? pod(`db-${index}`, {
              app: 'db',
              on: `n${index % nodeCount}`,
              affinity: apartFrom(shunned),
              metadata,
            })
          : pod('web', { on: 'n0' }),
      );
      const snapshot = snapshotOf(
        times(nodeCount, (index) => node(`n${index}`)),
        olds,
      );
      const arrivals = olds.map((old) => arrivalOf(old, '100m'));
      assert.equal(contenderOf(snapshot, arrivals.pop(), arrivals), undefined);
    });
  }

  const port = (hostPort) => ({ ports: [{ hostPort }] });
  for (const [name, tiedOptions, freeOptions, isHeld] of [
    ['that wants its host port', port(80), port(80), true],
    ['with another port', port(80), port(81), false],
    ['that it keeps apart from', { affinity: apartFrom('edge') }, {}, true],
    ['that keeps apart from it', {}, { affinity: apartFrom('db') }, true],
  ]) {
    it(`${isHeld ? 'keep' : 'open'} one's only node ${isHeld ? 'from' : 'to'} a workload ${name}`, () => {
      const metadata = ownedBy('StatefulSet');
      const tied = pod('db-0', { app: 'db', on: 'a', nodeSelector: { pool: 'a' }, metadata, ...tiedOptions });
      const free = pod('edge-0', {
        app: 'edge',
        on: 'b',
        metadata: { ownerReferences: owner('StatefulSet', 'edge') },
        ...freeOptions,
      });
      const contender = contenderOf(snapshotOf(pools, [tied, free]), arrivalOf(free, '100m'), [
        arrivalOf(tied, '100m'),
      ]);
      assert.equal(contender !== undefined, isHeld);
    });
  }

  it('mind a sibling that a hard spread sends to a full zone', () => {
    const nodes = [
      node('tight', { cpu: '1', labels: { zone: 'a' } }),
      node('roomy', { labels: { zone: 'b' } }),
    ];
    const isHeld = (topologySpreadConstraints) => {
      const olds = ['tight', 'roomy'].map((on) =>
        pod(`on-${on}`, { cpu: '600m', on, topologySpreadConstraints, metadata: ownedBy('StatefulSet') }),
      );
      const due = pod('due', { cpu: '100m', on: 'roomy', app: 'other' });
      const arrivals = olds.map((old) => arrivalOf(old, '900m', { nodeName: old.spec.nodeName }));
      return (
        contenderOf(
          snapshotOf(nodes, [...olds, due, pod('placed', { on: 'tight' })]),
          arrivalOf(due, '300m'),
          arrivals,
        ) !== undefined
      );
    };
    assert.deepEqual([undefined, spreadOver('zone')].map(isHeld), [false, true]);
  });

  it('count on no room of a pod that stays until its successor is Ready', () => {
    const olds = ['one', 'other'].map((name) => pod(name, { cpu: '300m', on: 'a' }));
    const contenderWith = (comesFirst) =>
      contenderOf(snapshotOf([node('a', { cpu: '1' })], olds), arrivalOf(olds[1], '400m'), [
        { pod: pod('next', { cpu: '400m' }), replacesKey: 'shop/one', comesFirst },
      ])?.replacesKey;
    assert.deepEqual([false, true].map(contenderWith), [undefined, 'shop/one']);
  });

  it('mind one that awaits the room of a pod whose own replacement went elsewhere', () => {
    const [leaving, due] = [pod('leaving', { cpu: '600m', on: 'a' }), pod('due', { cpu: '100m', on: 'b' })];
    const snapshot = snapshotOf([node('a', { cpu: '1' }), node('b', { cpu: '500m' })], [leaving, due]);
    const waiting = { pod: pod('waiting', { cpu: '900m' }), replacesKey: 'shop/gone' };
    assert.equal(contenderOf(snapshot, arrivalOf(due, '300m'), [waiting], ['shop/leaving']), waiting);
  });

  it("mind a third, for which the eviction would open another's only node", () => {
    const nodes = [node('a', { cpu: '1', labels: { pool: 'a' } }), node('b', { cpu: '8' })];
    const due = pod('due', { cpu: '500m', on: 'a' });
    const tied = { pod: pod('tied', { cpu: '400m', nodeSelector: { pool: 'a' } }), replacesKey: 'shop/gone' };
    const third = {
      pod: pod('third', { cpu: '800m', metadata: ownedBy('StatefulSet') }),
      replacesKey: 'shop/gone-too',
    };
    const contenderAmong = (arrivals) => contenderOf(snapshotOf(nodes, [due]), arrivalOf(due, '2'), arrivals);
    assert.deepEqual([[tied], [tied, third]].map(contenderAmong), [undefined, tied]);
  });

  it('all get a node, whenever the old pods end and wherever the scheduler puts the new', () => {
    const cores = fc.integer({ min: 1, max: 8 });
    const world = fc.record({
      spares: fc.array(fc.integer({ min: 0, max: 6 }), { minLength: 2, maxLength: 4 }),
      moves: fc.array(
        fc.tuple(fc.nat(3), cores, cores, fc.nat(7), fc.constantFrom('ReplicaSet', 'StatefulSet')),
        { minLength: 2, maxLength: 7 },
      ),
      choices: fc.array(fc.nat(99), { minLength: 40, maxLength: 40 }),
    });
    let together = 0;
    const isEveryPodPlaced = ({ spares, moves, choices }) => {
      const nodeOf = ([index]) => index % spares.length;
      const olds = moves.map((move, index) =>
        pod(`old-${index}`, { cpu: `${move[1]}`, on: `n${nodeOf(move)}`, metadata: ownedBy(move[4]) }),
      );
      const usedOn = (index) => moves.reduce((sum, move) => sum + (nodeOf(move) === index ? move[1] : 0), 0);
      const snapshot = snapshotOf(
        times(spares.length, (index) =>
          node(`n${index}`, {
            cpu: `${usedOn(index) + spares[index]}`,
            taints: [{ key: `n${index}`, effect: 'NoSchedule' }],
          }),
        ),
        olds,
      );
      const arrivals = [];
      for (const [index, old] of olds.entries()) {
        const arrival = arrivalOf(old, `${moves[index][2]}`);
        // Each may be shut out of some of the other nodes.
        const mayUse = (at) => at === nodeOf(moves[index]) || (moves[index][3] >> at) % 2 === 0;
        arrival.pod.spec.tolerations = times(4, (at) => at)
          .filter(mayUse)
          .map((at) => ({ key: `n${at}` }));
        const place = findPlace(snapshot, arrival.pod);
        if (place.kind !== 'fits' || contenderOf(snapshot, arrival, arrivals)) continue;
        snapshot.book(arrival.pod, place.nodeName);
        arrivals.push(arrival);
      }
      if (arrivals.length > 2) together++;
      for (const { replacesKey } of arrivals) snapshot.release(replacesKey);
      const leaving = new Set(arrivals.map(({ replacesKey }) => replacesKey));
      const waiting = new Set(
        arrivals.map(({ pod: { metadata, spec } }) => ({
          metadata: { ...metadata, name: `new-${metadata.name}` },
          spec,
        })),
      );
      const end = (key) => () => leaving.delete(key) && snapshot.removePod(key);
      const bind = (each, nodeName) => () =>
        waiting.delete(each) && snapshot.setPod({ ...each, spec: { ...each.spec, nodeName } });
      const bindingsOf = (each) =>
        [...snapshot.hosts.values()]
          .filter((host) => new FitCheck(snapshot, each).admits(host))
          .map(({ name }) => bind(each, name));
      for (const choice of choices) {
        // A ReplicaSet's pods come at once, so those that fit are bound first, and in their order.
        const due = [...waiting].find(
          (each) => controllerOf(each).kind === 'ReplicaSet' && bindingsOf(each).length > 0,
        );
        const steps = due ? bindingsOf(due) : [...[...leaving].map(end), ...[...waiting].flatMap(bindingsOf)];
        steps[choice % steps.length]?.();
      }
      return waiting.size === 0;
    };
    fc.assert(fc.property(world, isEveryPodPlaced), { seed: 1, numRuns: 1000 });
    assert.ok(together > 200, `only ${together} worlds had three evictions at once`);
  });
});
