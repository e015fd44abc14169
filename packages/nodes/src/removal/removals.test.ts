import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { GroupHistory, readRemovalNote, REMOVAL_TAINT, writeRecord } from '@snug/core/node-groups';
import { MINUTE_MS } from '@snug/core/units';
import { node, pod, snapshotOf } from '../../../../test/fixtures/fit-examples.ts';
import { group, SETTINGS, situation } from '../../../../test/fixtures/node-groups-examples.ts';
import { NodeMarks } from '../node-marks.ts';
import { ProviderBusy } from '../providers/provider.ts';
import { Candidates } from './candidates.ts';
import { Removals } from './removals.ts';

const NOTE = 'snug.vpa/removal';
const NAMES = ['locked', 'open'];

/** Two empty nodes in one group, behind an API server that refuses the patches that `refuses` picks. */
function world({ refuses = (name, _patch) => name === 'locked', shape = {}, settings = {} } = {}) {
  const nodes = new Map(NAMES.map((name) => [name, node(name, shape)]));
  const cache = {
    get: (name) => nodes.get(name),
    values: () => nodes.values(),
    absorb: (each) => nodes.set(each.metadata.name, each),
  };
  const kube = {
    list: async () => [],
    async patch(_resource, { name }, patch) {
      if (refuses(name, patch)) throw new Error('denied by a policy');
      const { metadata, spec, status } = nodes.get(name);
      const annotations = Object.entries({ ...metadata.annotations, ...patch.metadata.annotations });
      return {
        metadata: { ...metadata, annotations: Object.fromEntries(annotations.filter(([, text]) => text)) },
        spec: patch.spec ?? spec,
        status,
      };
    },
  };
  const troubles = [];
  const reporter = {
    removing() {},
    evicted() {},
    removed() {},
    providerBusy() {},
    removalOrphaned: ({ metadata }) => troubles.push(`${metadata.name}: orphaned`),
    removalFailed: ({ metadata }, _group, why) => troubles.push(`${metadata.name}: ${why}`),
    nodeLeftAsIs: (name, why) => troubles.push(`${name}: ${why}`),
  };
  const pool = group('pool', { nodes: NAMES });
  const marks = new NodeMarks(kube, cache, reporter);
  const provider = { survey: async () => ({ groups: [pool] }), remove: mock.fn(async () => {}) };
  const view = { nodes: [], pending: [], feed: { nodes: cache }, podsOn: () => [], drainContext: () => ({}) };
  const history = new GroupHistory(SETTINGS);
  const evictor = {};
  const removals = new Removals({
    kube,
    evictor,
    marks,
    reporter,
    settings: { ...SETTINGS, taintDelayMs: 0, ...settings },
    provider,
    book: { historyOf: () => history },
    view,
  });
  const { hosts } = snapshotOf([...nodes.values()]);
  return {
    removals,
    evictor,
    candidates: new Candidates(cache, marks, removals),
    history,
    pool,
    provider,
    view,
    troubles,
    replace: (name) => nodes.set(name, { ...node(name), metadata: { name, uid: 'successor' } }),
    verdicts: NAMES.map((name) => ({ host: hosts.get(name), group: pool, reason: 'NodeUnneeded' })),
    taintsOf: (name) => nodes.get(name).spec.taints?.map(({ key }) => key) ?? [],
    stageOf: (name) => readRemovalNote(nodes.get(name).metadata.annotations?.[NOTE])?.stage,
  };
}

describe('the removal taint', () => {
  const tainted = { taints: [{ key: REMOVAL_TAINT, effect: 'NoSchedule' }] };

  it('comes off a node that is protected during its drain', async () => {
    const annotations = { 'cluster-autoscaler.kubernetes.io/scale-down-disabled': 'true' };
    const { removals, verdicts, taintsOf, stageOf } = world({ refuses: () => false, shape: { annotations } });
    await removals.start(verdicts);
    await removals.advance();
    assert.deepEqual([taintsOf('open'), stageOf('open')], [[], undefined]);
  });

  it('and off one that is protected while the provider is being read', async () => {
    const { removals, verdicts, provider, view, pool, taintsOf, stageOf } = world({ refuses: () => false });
    await removals.start(verdicts.slice(1));
    provider.survey = async () => {
      const { annotations } = view.feed.nodes.get('open').metadata;
      annotations['cluster-autoscaler.kubernetes.io/scale-down-disabled'] = 'true';
      return { groups: [pool] };
    };
    await removals.advance();
    assert.deepEqual(
      [taintsOf('open'), stageOf('open'), provider.remove.mock.callCount()],
      [[], undefined, 0],
    );
  });

  it('stays, and nothing else happens, while a watch is broken', async () => {
    const { removals, verdicts, view, taintsOf, stageOf } = world({ refuses: () => false });
    await removals.start(verdicts.slice(1));
    view.problem = 'Cannot watch pods';
    await removals.advance();
    assert.deepEqual([taintsOf('open'), stageOf('open')], [[REMOVAL_TAINT], undefined]);
    view.problem = undefined;
    await removals.advance();
    assert.equal(stageOf('open'), 'accepted');
  });

  for (const [name, minutes, members, expected] of [
    [
      'comes off with its note after an hour without a group',
      61,
      [],
      [[], undefined, ['forgotten', 'open: orphaned']],
    ],
    ['but not sooner', 59, [], [[REMOVAL_TAINT], 'asked', []]],
    ['nor while a group can settle it', 61, NAMES, [[REMOVAL_TAINT], 'asked', []]],
  ]) {
    it(name, async () => {
      const note = writeRecord({ stage: 'asked', toSize: 1, atMs: Date.now() - minutes * MINUTE_MS });
      const { removals, view, provider, troubles, taintsOf, stageOf } = world({
        shape: { ...tainted, annotations: { [NOTE]: note } },
      });
      view.nodes = [view.feed.nodes.get('open')];
      provider.forgetRemoval = async () => void troubles.push('forgotten');
      await removals.dropOrphanedNotes([group('pool', { nodes: members })]);
      assert.deepEqual([taintsOf('open'), stageOf('open'), troubles], expected);
    });
  }

  it('costs the pods of only as many nodes as the group can spare', async () => {
    const { removals, verdicts, view, evictor, pool } = world({ refuses: () => false });
    const evicted = [];
    view.drainContext = () => situation({});
    view.health = { wasEvicted: () => false };
    view.podsOn = (on) => (evicted.includes(on) ? [] : [pod(on, { on, priority: -100 })]);
    evictor.evict = async ({ metadata }) => void evicted.push(metadata.name);
    await removals.start(verdicts);
    removals.reviewDrains([{ ...pool, minSize: 1 }]);
    await removals.advance();
    assert.deepEqual(evicted, NAMES.slice(0, 1));
  });

  for (const [whose, annotations, expected] of [
    ["Snug's, comes off", { 'snug.vpa/tainted': '2026-01-01T00:00:00Z' }, []],
    ['fresh, stays', { 'snug.vpa/tainted': new Date().toISOString() }, [REMOVAL_TAINT]],
    ["another's, stays", {}, [REMOVAL_TAINT]],
  ]) {
    it(`on a node of no group, if it is ${whose}`, async () => {
      const { candidates, taintsOf } = world({ shape: { ...tainted, annotations } });
      await candidates.clearLeftovers([]);
      assert.deepEqual(taintsOf('open'), expected);
    });
  }
});

describe('a node that cannot be written to', () => {
  it('fails its own removal alone', async () => {
    const { removals, verdicts, taintsOf } = world();
    await removals.start(verdicts);
    assert.deepEqual(taintsOf('open'), [REMOVAL_TAINT]);
    assert.deepEqual([...removals.failedLately], [['locked', 'denied by a policy']]);
  });

  it('does not keep the others from being marked', async () => {
    const { candidates, verdicts, pool, taintsOf, troubles } = world();
    candidates.note({ verdicts });
    await candidates.mark({ reservations: new Map() }, [pool]);
    assert.deepEqual(taintsOf('open'), ['DeletionCandidateOfClusterAutoscaler']);
    assert.deepEqual(troubles, ['locked: denied by a policy']);
  });

  it('does not leave the others tainted at a stop', async () => {
    const refuses = (name, { spec }) => name === 'locked' && spec.taints.length === 0;
    const { removals, verdicts, taintsOf } = world({ refuses });
    await removals.start(verdicts);
    await removals.abandonDrains();
    assert.deepEqual(NAMES.map(taintsOf), [[REMOVAL_TAINT], []]);
  });

  it('leaves its group in doubt, while the other notes are settled', async () => {
    const annotations = { [NOTE]: writeRecord({ stage: 'asked', toSize: 2, atMs: Date.now() }) };
    const { removals, pool, stageOf } = world({ shape: { annotations } });
    assert.deepEqual([...(await removals.settle([pool]))], ['pool']);
    assert.deepEqual(NAMES.map(stageOf), ['asked', 'accepted']);
  });

  it('takes no pods again once the provider has agreed to remove it', async () => {
    const refuses = (_name, { metadata }) => metadata.annotations?.[NOTE]?.includes('accepted');
    const { removals, verdicts, taintsOf, stageOf } = world({ refuses, settings: { evictionTimeoutMs: -1 } });
    await removals.start(verdicts.slice(0, 1));
    await removals.advance();
    assert.deepEqual([taintsOf('locked'), stageOf('locked')], [[REMOVAL_TAINT], 'asked']);
  });
});

describe('a removal that the provider did not carry out', () => {
  async function historyAfter(error, needsDrain, evictionTimeoutMs = 60_000) {
    const { removals, verdicts, provider, pool, history } = world({
      refuses: () => false,
      settings: { evictionTimeoutMs, confirmTimeoutMs: 0, recheckMs: -1 },
    });
    provider.remove = () => Promise.reject(error);
    await removals.start([{ ...verdicts[1], needsDrain }]);
    await removals.advance();
    // Each scan reads these, which drops the old ones.
    assert.equal(removals.failedLately.size, error instanceof ProviderBusy ? 0 : 1);
    await removals.settle([pool]);
    return history;
  }

  it("holds its group's drains for an hour, or until another works", async () => {
    const history = await historyAfter(new Error('denied'), true);
    assert.match(history.drainHold(Date.now()), /could not remove an empty node: denied/);
    assert.equal(history.drainHold(Date.now() + 3_600_000), undefined);
    history.note('delete', Date.now());
    assert.equal(history.drainHold(Date.now()), undefined);
  });

  for (const [title, pendingAfterMs, expected, spec] of [
    ['for as long as a node may take, though a pod was Pending before', -60_000, [1, 0]],
    ['until a pod comes that may need it', 60_000, [0, 0]],
    ['until one does, even before the first eviction', 2000, [0, 0]],
    ['though an expendable pod comes', 60_000, [1, 0], { priority: -100 }],
    ['though a pod comes that is for other nodes', 60_000, [1, 0], { nodeSelector: { pool: 'other' } }],
    ['though a pod comes that needs a GPU', 60_000, [1, 0], { overhead: { 'nvidia.com/gpu': '1' } }],
    ['though a pod comes that is too large for it', 60_000, [1, 0], { overhead: { cpu: '999' } }],
  ]) {
    it(`waits its turn behind the one before it, ${title}`, async () => {
      const { removals, verdicts, provider, history, view, taintsOf } = world({
        refuses: () => false,
        settings: { evictionTimeoutMs: 120_000, taintDelayMs: 5000 },
      });
      provider.remove = () => Promise.reject(new ProviderBusy('updating'));
      const startMs = Date.now();
      history.note('delete', startMs);
      view.pending.push(
        pod('web', { metadata: { creationTimestamp: new Date(startMs + pendingAfterMs).toISOString() } }),
      );
      Object.assign(view.pending[0].spec, spec);
      await removals.start([{ ...verdicts[1], needsDrain: true }]);
      const taintsAfter = async (minutes) => {
        const clock = mock.method(Date, 'now', () => startMs + minutes * 60_000);
        await removals.advance().finally(() => clock.mock.restore());
        return taintsOf('open').length;
      };
      assert.deepEqual([await taintsAfter(14), await taintsAfter(18)], expected);
      const wasRefused = expected[0] === 1;
      assert.equal(history.drainHold(startMs + 20 * 60_000) !== undefined, wasRefused);
    });
  }

  it('holds none if it moved no pod', async () => {
    assert.equal((await historyAfter(new Error('denied'), false)).drainHold(Date.now()), undefined);
  });

  it('holds them for a busy provider only once the removal has failed', async () => {
    const holdAfter = async (timeoutMs) =>
      (await historyAfter(new ProviderBusy('updating'), true, timeoutMs)).drainHold(Date.now());
    assert.equal(await holdAfter(60_000), undefined);
    assert.match(await holdAfter(-1), /updating/);
  });
});

describe('a drain that fails again and again', () => {
  /** The minutes for which the node is left alone after each failure. */
  async function waitsAfter(drains) {
    let nowMs = Date.now();
    const clock = mock.method(Date, 'now', () => nowMs);
    const { removals, verdicts, view, evictor, replace } = world({
      refuses: () => false,
      settings: { recheckMs: 8 * MINUTE_MS },
    });
    const cheap = (name) => pod(name, { on: 'open', priority: -100 });
    view.drainContext = () => situation({});
    view.health = { wasEvicted: () => false };
    const waits = [];
    try {
      for (const drain of drains) {
        if (drain === 'new node') replace('open');
        const latecomer = () => (view.podsOn = () => [cheap('late')]);
        view.podsOn = () => [cheap('planned')];
        evictor.evict = async () => void latecomer();
        const host = { name: 'open', node: view.feed.nodes.get('open') };
        await removals.start([{ ...verdicts[1], host }]);
        if (drain === 'harmless') latecomer();
        await removals.advance();
        const failedAtMs = nowMs;
        while (removals.failedLately.has('open')) nowMs += MINUTE_MS;
        waits.push((nowMs - failedAtMs) / MINUTE_MS - 1);
      }
    } finally {
      clock.mock.restore();
    }
    return waits;
  }

  for (const [title, drains, expected] of [
    [
      'waits twice as long each time that it costs a pod, up to a day',
      Array(10).fill('evicts'),
      [8, 16, 32, 64, 128, 256, 512, 1024, 1440, 1440],
    ],
    ['waits no longer for one that costs none', ['evicts', 'harmless', 'harmless', 'evicts'], [8, 8, 8, 16]],
    ['starts afresh on a new node of that name', ['evicts', 'evicts', 'new node'], [8, 16, 8]],
  ]) {
    it(title, async () => assert.deepEqual(await waitsAfter(drains), expected));
  }
});

describe('a new node with the name of an old one', () => {
  it('is not removed in its place', async () => {
    const { removals, verdicts, replace, stageOf } = world({ refuses: () => false });
    await removals.start(verdicts.slice(0, 1));
    replace('locked');
    await removals.advance();
    assert.deepEqual([stageOf('locked'), removals.underWay.size], [undefined, 0]);
  });

  it('has not been unneeded yet', () => {
    const { candidates, verdicts, replace } = world();
    candidates.note({ verdicts });
    replace('locked');
    assert.deepEqual([...candidates.unneededSinceMs.keys()], ['open']);
  });
});
