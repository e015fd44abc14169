import assert from 'node:assert/strict';
import { sizingProblems } from './settings.ts';
import { app, range, reasons, size, vpaWith, written } from '../../../../test/fixtures/sizing-examples.ts';
import { NO_GATES } from '../api/index.ts';
import { describeCap } from './index.ts';

const cpu = (text) => ({ cpu: text });
const both = { cpu: '300m', memory: '1Gi' };
const sidecar = (requests, limits) => app(requests, limits, 'proxy', { restartPolicy: 'Always' });

describe('sizing beside a container of a fractional size', () => {
  const beside = (requests, limits) => [
    app({ memory: '1Gi' }, { memory: '1Gi' }),
    app(requests, limits, 'log'),
  ];
  const wantsLittle = vpaWith({ app: { memory: '1Mi' } });

  it("reaches a pod's minimum to the last part of a byte", () => {
    const sizing = size(
      beside({ memory: '0.1Gi' }, { memory: '1Gi' }),
      wantsLittle,
      range({ type: 'Pod', min: { memory: '240Mi' } }),
    );
    assert.equal(sizing.containers[0].next.requests.memory, Math.ceil((240 - 102.4) * 2 ** 20));
  });

  it("keeps a pod's ratio as well", () => {
    const rule = range({ type: 'Pod', maxLimitRequestRatio: { memory: '2' } });
    const { containers } = size(beside({ memory: '0.1Gi' }, { memory: '1Gi' }), wantsLittle, rule);
    assert.equal(containers[0].next.requests.memory, Math.ceil(0.8 * 2 ** 30));
  });
});

describe('sizing a new pod by policy', () => {
  for (const [name, options, expected] of [
    ['applies both resources by default', {}, { requests: both }],
    [
      'drops a resource at once when it is no longer controlled',
      { policy: { controlledResources: ['CPU'] } },
      { requests: cpu('300m') },
    ],
    ['drops a container at once when its mode is Off', { policy: { mode: 'Off' } }, {}],
    ['does nothing when the VPA is Off', { spec: { updatePolicy: { updateMode: 'Off' } } }, {}],
    [
      'takes negative and zero bounds for none',
      { policy: { minAllowed: cpu('-1'), maxAllowed: cpu('0') } },
      { requests: both },
    ],
  ]) {
    it(name, () =>
      assert.deepEqual(written(size([app(cpu('100m'))], vpaWith({ app: both }, options))), [expected]),
    );
  }

  it('copies a fractional limit exactly when it caps the request', () => {
    const vpa = vpaWith({ app: { memory: '2Gi' } }, { policy: { controlledValues: 'RequestsOnly' } });
    assert.deepEqual(written(size([app({ memory: '1Gi' }, { memory: '1.1Gi' })], vpa)), [
      { requests: { memory: '1.1Gi' } },
    ]);
  });

  it('caps limits by annotation, a named container before the rest', () => {
    const annotations = { 'snug.vpa/max-limits': 'CPU=500m; log.cpu: 200m, nonsense' };
    const containers = ['app', 'log'].map((name) => app(cpu('100m'), cpu('400m'), name));
    const vpa = vpaWith({ app: cpu('300m'), log: cpu('300m'), free: cpu('900m') }, { annotations });
    assert.deepEqual(written(size([...containers, app(cpu('100m'), undefined, 'free')], vpa)), [
      { requests: cpu('300m'), limits: cpu('500m') },
      { requests: cpu('200m'), limits: cpu('200m') },
      { requests: cpu('900m') },
    ]);
  });

  it('does not read a cap annotation so long that it would slow every sizing, and says so', () => {
    const annotations = { 'snug.vpa/max-limits': 'cpu=500m,'.repeat(20_000) };
    const vpa = vpaWith({ app: cpu('300m') }, { annotations });
    assert.deepEqual(written(size([app(cpu('100m'), cpu('400m'))], vpa))[0].limits, cpu('1200m'));
    assert.match(sizingProblems(vpa).join(), /longer than 4096 characters/);
  });

  it('sizes a native sidecar under the gate, and never an ordinary init container', () => {
    const spec = { containers: [app()], initContainers: [app(undefined, undefined, 'setup'), sidecar()] };
    const vpa = vpaWith({ setup: cpu('1'), proxy: cpu('40m') });
    assert.deepEqual(written(size(spec, vpa)), [{}]);
    const [, proxy] = size(spec, vpa, { gates: { ...NO_GATES, NativeSidecar: true } }).containers;
    assert.deepEqual([proxy.list, proxy.index, proxy.write], ['initContainers', 1, { requests: cpu('40m') }]);
  });

  it("holds what an HPA scales on, in the metric's container only", () => {
    const utilisationMetrics = [{ hpaName: 'web', resource: 'cpu', container: 'app' }];
    const containers = [app(cpu('100m')), app(cpu('100m'), undefined, 'log')];
    const sizing = size(containers, vpaWith({ app: both, log: both }), { utilisationMetrics });
    assert.deepEqual(written(sizing), [{ requests: { memory: '1Gi' } }, { requests: both }]);
    assert.equal(sizing.containers[0].lowerBound.cpu, undefined);
    assert.equal(
      describeCap(sizing.containers[0].caps[0]),
      'cpu request held at 100m, not 300m, since HorizontalPodAutoscaler web scales on its utilisation',
    );
  });
});

describe('sizing a new pod under the rules of the API server', () => {
  const log = (requests, limits) => app(requests, limits, 'log');
  for (const [name, pod, vpa, context, expected, reason] of [
    [
      'lowers the limit, and not the request, when minAllowed pushes it past a maximum',
      [app(cpu('100m'), cpu('400m'))],
      vpaWith({ app: cpu('50m') }, { policy: { minAllowed: cpu('600m') } }),
      range({ type: 'Container', max: cpu('1') }),
      [{ requests: cpu('600m'), limits: cpu('1') }],
      'ContainerLimitRangeMax',
    ],
    [
      "lets a LimitRange's minimum beat maxAllowed",
      [app(cpu('200m'))],
      vpaWith({ app: cpu('500m') }, { policy: { maxAllowed: cpu('50m') } }),
      range({ type: 'Container', min: cpu('80m') }),
      [{ requests: cpu('80m') }],
      'ContainerLimitRangeMin',
    ],
    [
      'keeps the ratio under RequestsOnly, despite floating point',
      [app(cpu('110m'), cpu('110m'))],
      vpaWith({ app: cpu('10m') }, { policy: { controlledValues: 'RequestsOnly' } }),
      range({ type: 'Container', maxLimitRequestRatio: cpu('2.007') }),
      [{ requests: cpu('55m') }],
      'LimitRangeRatio',
    ],
    [
      'reaches a pod minimum without limits, rounding memory up',
      [app({ memory: '200' }), log({ memory: '200' })],
      vpaWith({ app: { memory: '10' }, log: { memory: '20' } }),
      range({ type: 'Pod', min: { memory: '100' } }),
      [{ requests: { memory: '34' } }, { requests: { memory: '67' } }],
      'PodLimitRangeMin',
    ],
    [
      'leaves a container without a recommendation alone, and counts it',
      [app(cpu('100m'), cpu('100m')), log(cpu('300m'), cpu('300m')), app(undefined, undefined, 'bare')],
      vpaWith({ app: cpu('2') }),
      range({ type: 'Pod', max: cpu('1') }),
      [{ requests: cpu('700m'), limits: cpu('700m') }, {}, {}],
      'PodLimitRangeMax',
    ],
    [
      'counts a sidecar beside the init container that follows it',
      {
        containers: [app(cpu('10m'), cpu('10m'))],
        initContainers: [sidecar(cpu('50m'), cpu('50m')), app(cpu('800m'), cpu('800m'), 'setup')],
      },
      vpaWith({ proxy: cpu('500m') }, { policies: [{ containerName: 'proxy' }] }),
      range({ type: 'Pod', max: cpu('1') }),
      [{}, { requests: cpu('200m'), limits: cpu('200m') }],
      'PodLimitRangeMax',
    ],
    [
      "stays within the pod's own request and limit",
      {
        containers: [app(cpu('100m'), cpu('400m')), log(cpu('100m'))],
        resources: { requests: cpu('500m'), limits: cpu('1') },
      },
      vpaWith({ app: cpu('900m'), log: cpu('50m') }),
      {},
      [{ requests: cpu('450m'), limits: cpu('1') }, { requests: cpu('50m') }],
      'PodResources',
    ],
  ]) {
    it(name, () => {
      const sizing = size(pod, vpa, context);
      assert.deepEqual(written(sizing), expected);
      assert.ok(reasons(sizing).includes(reason), `${reasons(sizing)}`);
      assert.equal(sizing.refusal, undefined);
    });
  }

  it('keeps a steady container within its bounds when its neighbour forces the pod down', () => {
    const containers = ['app', 'log'].map((name) => app(cpu('100m'), cpu('100m'), name));
    const vpa = vpaWith({
      app: [cpu('200m'), cpu('900m'), cpu('5')],
      log: [cpu('300m'), cpu('300m'), cpu('300m')],
    });
    const [, steady] = size(containers, vpa, range({ type: 'Pod', max: cpu('1') })).containers;
    assert.deepEqual([steady.lowerBound.cpu, steady.target.cpu, steady.upperBound.cpu], [225, 250, 275]);
  });

  it('scales an unrecommended container too when nothing else gets the pod accepted, unless it is Off', () => {
    const guaranteed = (values, name) => app(values, values, name);
    const large = { cpu: '400m', memory: '600Mi' };
    const containers = [guaranteed({ cpu: '100m', memory: '100Mi' }, 'app'), guaranteed(large, 'log')];
    const context = range({ type: 'Pod', max: { cpu: '400m', memory: '1Gi' } });
    const half = { cpu: '200m', memory: '512Mi' };
    assert.deepEqual(
      written(size(containers, vpaWith({ app: large }), context)),
      Array(2).fill({ requests: half, limits: half }),
    );
    const policies = [{ containerName: 'log', mode: 'Off' }];
    assert.equal(
      size(containers, vpaWith({ app: large }, { policies }), context).refusal.reason,
      'PodLimitRangeMax',
    );
  });

  it('says when no size would be accepted', () => {
    const vpa = vpaWith({ app: cpu('300m') });
    const { refusal } = size([app(cpu('100m'))], vpa, range({ type: 'Pod', max: cpu('1') }));
    assert.deepEqual(refusal, {
      reason: 'PodLimitRangeMax',
      message: 'its cpu cannot be brought within LimitRange range',
    });
  });
});
