import assert from 'node:assert/strict';
import { app, range, size, vpaWith, written } from '../../../../test/fixtures/sizing-examples.ts';
import { NO_GATES } from '../api/index.ts';
import {
  annotationsAfterResize,
  boostAnnotations,
  formatSizingRecord,
  observedContainers,
  overwrittenContainers,
  readSizingRecord,
} from './index.ts';

const cpu = (text) => ({ cpu: text });
const BOOSTING = { gates: { ...NO_GATES, CPUStartupBoost: true } };
const READY_AT = '2026-01-01T00:00:00Z';
const resizeAfter = (seconds) => ({ kind: 'resize', nowMs: Date.parse(READY_AT) + seconds * 1000 });
const boosted = (targets, boost, options = {}) =>
  vpaWith(targets, { ...options, spec: { startupBoost: { cpu: boost }, ...options.spec } });
const TRIPLE = { type: 'Factor', factor: 3, durationSeconds: 30 };

function running(sizing, vpa) {
  const annotations = { ...boostAnnotations(sizing), 'snug.vpa/sized': formatSizingRecord(vpa, sizing) };
  const conditions = [{ type: 'Ready', status: 'True', lastTransitionTime: READY_AT }];
  return { metadata: { name: 'web-0', annotations }, spec: sizing.spec, status: { conditions } };
}

function resized(pod, vpa, context) {
  const sizing = size(pod, vpa, context, resizeAfter(0));
  return {
    metadata: { name: 'web-0', annotations: annotationsAfterResize(vpa, sizing, pod) },
    spec: sizing.spec,
  };
}

describe('a startup boost', () => {
  const ADD_ONE = { type: 'Quantity', quantity: '1' };
  const target = { app: cpu('200m') };
  const limited = app(cpu('100m'), cpu('400m'));
  for (const [name, container, vpa, context, expected] of [
    [
      'multiplies the target, past maxAllowed',
      limited,
      boosted(target, TRIPLE, { policy: { maxAllowed: cpu('150m') } }),
      {},
      { requests: cpu('450m'), limits: cpu('1800m') },
    ],
    [
      'adds to the submitted request in mode Off',
      app(cpu('100m')),
      boosted(target, ADD_ONE, { spec: { updatePolicy: { updateMode: 'Off' } } }),
      {},
      { requests: cpu('1100m') },
    ],
    [
      'stays under the limit with RequestsOnly',
      limited,
      boosted(target, TRIPLE, { policy: { controlledValues: 'RequestsOnly' } }),
      {},
      { requests: cpu('399m') },
    ],
    [
      'stays within a LimitRange',
      app(cpu('100m'), cpu('100m')),
      boosted(target, ADD_ONE),
      range({ type: 'Container', max: cpu('1') }),
      { requests: cpu('1'), limits: cpu('1') },
    ],
    [
      'is never capped below its base',
      app(cpu('100m')),
      boosted(target, TRIPLE),
      { maxBoostMillicores: 50 },
      { requests: cpu('200m') },
    ],
    [
      'lowers no limit of a container that requests nothing',
      app(cpu('0'), cpu('2')),
      boosted({}, ADD_ONE),
      { maxBoostMillicores: 500 },
      { requests: cpu('500m'), limits: cpu('2') },
    ],
    ['writes nothing for a factor of no request', app(), boosted({}, TRIPLE), {}, {}],
    [
      'is harmless when empty',
      app(cpu('100m')),
      vpaWith(target, { spec: { startupBoost: {} } }),
      {},
      { requests: cpu('200m') },
    ],
    [
      'is not given where nothing resizes',
      app(cpu('100m')),
      boosted(target, TRIPLE),
      { refusesResizes: 'all' },
      { requests: cpu('200m') },
    ],
    [
      'gives no first request that an HPA would divide by',
      app(),
      boosted({}, ADD_ONE),
      { utilisationMetrics: [{ hpaName: 'web', resource: 'cpu' }] },
      {},
    ],
    [
      'needs its gate',
      app(cpu('100m')),
      boosted(target, TRIPLE),
      { gates: NO_GATES },
      { requests: cpu('200m') },
    ],
  ]) {
    it(name, () =>
      assert.deepEqual(written(size([container], vpa, { ...BOOSTING, ...context })), [expected]),
    );
  }

  it('is kept for its duration, and then gives way to the target', () => {
    const vpa = boosted(target, TRIPLE);
    const pod = running(size([limited], vpa, BOOSTING), vpa);
    const early = size(pod, vpa, BOOSTING, resizeAfter(29));
    assert.deepEqual([early.containers[0].boost, early.differs], ['kept', false]);
    const late = size(pod, vpa, BOOSTING, resizeAfter(31));
    assert.deepEqual(written(late), [{ requests: cpu('200m'), limits: cpu('800m') }]);
    assert.equal(annotationsAfterResize(vpa, late)['vpaCpuStartupBoost/app'], null);
  });

  for (const [name, container, later, expected] of [
    [
      'the recommendation has no CPU',
      limited,
      boosted({ app: { memory: '1Gi' } }, ADD_ONE),
      { requests: { cpu: '100m', memory: '1Gi' }, limits: cpu('400m') },
    ],
    ['the VPA no longer has a boost', limited, vpaWith({}), { requests: cpu('100m'), limits: cpu('400m') }],
    ['the container had no request', app(), vpaWith({}), { requests: cpu('1m') }],
    [
      'the container had a limit and a request of zero',
      app(cpu('0'), cpu('500m')),
      vpaWith({}),
      { requests: cpu('1m'), limits: cpu('500m') },
    ],
  ]) {
    it(`comes off when ${name}`, () => {
      const vpa = boosted({}, ADD_ONE);
      const pod = running(size([container], vpa, BOOSTING), vpa);
      assert.deepEqual(written(size(pod, later, BOOSTING, resizeAfter(1))), [expected]);
    });
  }

  for (const [memoryLimit, expected] of [
    ['1Gi', '399m'],
    ['2Gi', '400m'],
  ]) {
    it(`ends at ${expected}, in the same QoS class, when the target passes the limit and memory has ${memoryLimit}`, () => {
      const options = { policy: { controlledValues: 'RequestsOnly' } };
      const container = app({ cpu: '100m', memory: '1Gi' }, { cpu: '400m', memory: memoryLimit });
      const vpa = boosted({}, TRIPLE, options);
      const pod = running(size([container], vpa, BOOSTING), vpa);
      const late = size(pod, boosted({ app: cpu('1') }, TRIPLE, options), BOOSTING, resizeAfter(31));
      assert.deepEqual([written(late), late.changesQos], [[{ requests: cpu(expected) }], false]);
      assert.equal(late.containers[0].lowerBound.cpu, 399);
    });
  }

  it('ends Guaranteed where it began so, though the container asked for no CPU', () => {
    const container = app({ cpu: '0', memory: '1Gi' }, { cpu: '500m', memory: '1Gi' });
    const vpa = boosted(target, TRIPLE);
    const late = size(running(size([container], vpa, BOOSTING), vpa), vpaWith({}), BOOSTING, resizeAfter(31));
    assert.deepEqual(
      [written(late), late.changesQos],
      [[{ requests: cpu('500m'), limits: cpu('500m') }], false],
    );
  });

  it('leaves a limit that a later webhook added', () => {
    const vpa = boosted({}, ADD_ONE);
    const pod = running(size([app(cpu('100m'))], vpa, BOOSTING), vpa);
    pod.spec.containers[0].resources.limits = cpu('2');
    assert.deepEqual(written(size(pod, vpa, BOOSTING, resizeAfter(1))), [
      { requests: cpu('100m'), limits: cpu('2') },
    ]);
  });
});

describe('sizing a running pod', () => {
  const first = vpaWith({ app: cpu('333m') });
  const pod = running(size([app({ cpu: '100m', memory: '64Mi' }, cpu('150m'))], first), first);

  it('resizes from the submitted ratio, so that limits do not drift down', () => {
    assert.equal(pod.spec.containers[0].resources.limits.cpu, '499m');
    assert.deepEqual(written(size(pod, vpaWith({ app: cpu('1') }), {}, resizeAfter(0))), [
      { requests: cpu('1'), limits: cpu('1500m') },
    ]);
  });

  const doubled = { containers: [app(cpu('333m'), cpu('666m'))] };
  for (const [name, start, context] of [
    ['someone else has set since', { ...pod, spec: doubled }],
    [
      'a pod from before its VPA has, unlike its template',
      { metadata: { name: 'web-0' }, spec: doubled },
      { template: { containers: [app(cpu('100m'))] } },
    ],
  ]) {
    it(`keeps the ratio that ${name}, however often it is resized`, () => {
      let latest = start;
      const limits = ['1', '7m', '3'].map((target) => {
        latest = resized(latest, vpaWith({ app: cpu(target) }), context);
        return latest.spec.containers[0].resources.limits.cpu;
      });
      assert.deepEqual(limits, ['2', '14m', '6']);
    });
  }

  it('goes back to its ratio after a cap has squeezed it, though that resize was not recorded', () => {
    const at = (target) => vpaWith({ app: cpu(target) }, { annotations: { 'snug.vpa/max-limits': 'cpu=4' } });
    const unrecorded = { ...pod, spec: resized(pod, at('4')).spec };
    const { spec } = resized(resized(unrecorded, at('3')), at('1'));
    assert.equal(spec.containers[0].resources.limits.cpu, '1500m');
  });

  it('finds no difference while the recommendation stands', () => {
    assert.equal(size(pod, first, {}, { kind: 'replacement' }).differs, false);
  });

  it('predicts from the record, or else the template, that an uncontrolled resource goes back', () => {
    const idle = vpaWith({ app: cpu('333m') }, { policy: { controlledResources: [] } });
    const wiped = { ...pod, metadata: { name: 'web-0' } };
    const next = (each, context) =>
      size(each, idle, context, { kind: 'replacement' }).containers[0].next.requests.cpu;
    const template = { containers: [app(undefined, cpu('120m'))] };
    assert.deepEqual([next(pod, { template }), next(wiped, { template }), next(wiped, {})], [100, 120, 333]);
  });

  const byDefault = (limit) => range({ type: 'Container', default: cpu(limit) });
  for (const [name, submitted, stated, today, expected] of [
    ["today's default for a limit that came from an earlier one", '150m', undefined, byDefault('1'), 1000],
    ['no limit once that default has gone', '150m', undefined, {}, undefined],
    ["the template's limit, though it equalled the default", '150m', cpu('150m'), byDefault('1'), 150],
    ["an earlier webhook's limit", '200m', undefined, byDefault('1'), 200],
  ]) {
    it(`predicts ${name}, also after a resize`, () => {
      const vpa = vpaWith({ app: cpu('333m') }, { policy: { controlledValues: 'RequestsOnly' } });
      const admitted = running(size([app(cpu('100m'), cpu(submitted))], vpa, byDefault('150m')), vpa);
      const context = { ...today, template: { containers: [app(cpu('100m'), stated)] } };
      for (const each of [admitted, resized(admitted, vpa, context)])
        assert.equal(
          size(each, vpa, context, { kind: 'replacement' }).containers[0].next.limits.cpu,
          expected,
        );
    });
  }

  it('notices that a resize would change the QoS class', () => {
    assert.equal(size([app()], first, {}, resizeAfter(0)).changesQos, true);
    assert.equal(size([app(cpu('1m'))], first, {}, resizeAfter(0)).changesQos, false);
  });

  it('names a container whose patch was overwritten', () => {
    assert.deepEqual(overwrittenContainers(pod), []);
    assert.deepEqual(overwrittenContainers({ ...pod, spec: { containers: [app(cpu('100m'))] } }), ['app']);
  });

  it('takes a damaged annotation for none', () => {
    const annotated = (annotations) => ({ ...pod, metadata: { name: 'web-0', annotations } });
    for (const text of [
      '',
      'null',
      '[]',
      '{"version":2,"vpa":"web","containers":{}}',
      '{"version":1,"vpa":"web","containers":7}',
    ]) {
      assert.equal(readSizingRecord(annotated({ 'snug.vpa/sized': text })), undefined, text);
    }
    assert.deepEqual(
      ['app, log', '', 'app,log'].map((vpaObservedContainers) =>
        observedContainers(annotated({ vpaObservedContainers })),
      ),
      [['app', 'log'], [], undefined],
    );
  });
});

describe('a pod on a cordoned node', () => {
  const room = (name, millicores) => ({ name, cpu: millicores, memory: 2 ** 30 });
  const closedNodeRoom = room('own', 4000);

  for (const [name, nodeRooms, occasion, expected] of [
    ['grows in place up to that node', [], resizeAfter(0), '4'],
    ['though the open ones are smaller', [room('small', 2000)], resizeAfter(0), '4'],
    ['is replaced at the size of an open one', [room('small', 2000)], { kind: 'replacement' }, '2'],
  ]) {
    it(name, () => {
      const sizing = size(
        [app(cpu('1'))],
        vpaWith({ app: cpu('9') }),
        { nodeRooms, closedNodeRoom },
        occasion,
      );
      assert.deepEqual(written(sizing), [{ requests: cpu(expected) }]);
    });
  }
});

describe('a DaemonSet that is sized by node group', () => {
  const vpa = vpaWith({ app: cpu('100m') });
  const containerRecommendations = [{ containerName: 'app', target: cpu('700m') }];
  vpa.status.nodeGroups = { label: 'pool', groups: [{ value: 'large', containerRecommendations }] };

  for (const [name, nodeLabels, expected] of [
    ["gets its group's figure", { pool: 'large' }, '700m'],
    ['gets the overall figure in a group without one', { pool: 'small' }, '100m'],
  ]) {
    it(name, () =>
      assert.deepEqual(written(size([app(cpu('1m'))], vpa, { nodeLabels })), [{ requests: cpu(expected) }]),
    );
  }
});
