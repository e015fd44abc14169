import assert from 'node:assert/strict';
import { app, quota, reasons, size, vpaWith, written } from '../../../../test/fixtures/sizing-examples.ts';
import { chargeOn } from './index.ts';

const cpu = (text) => ({ cpu: text });
const GIB = 2 ** 30;
const REPLACEMENT = { kind: 'replacement' };
const wants300m = vpaWith({ app: cpu('300m') });
const claim = (mostPods, othersMillicores = 0) => ({
  quotaClaim: {
    mostPods,
    takenByOthers: new Map([['compute', { requests: { cpu: othersMillicores }, limits: {} }]]),
  },
});
const beside = (millicores) => {
  const { quotaClaim } = claim(2, millicores);
  return { quotaClaim: { ...quotaClaim, largestOther: quotaClaim.takenByOthers } };
};

describe('sizing under a quota', () => {
  for (const [name, context, expected, podSpec] of [
    ['takes what is free', quota({ 'requests.cpu': '450m' }, { 'requests.cpu': '200m' }), '250m'],
    ['reads the short key too', quota({ cpu: '250m' }), '250m'],
    ['takes an even share', { ...quota({ cpu: '450m' }), ...claim(3) }, '150m'],
    ['shares only what others leave', { ...quota({ cpu: '1' }, { cpu: '600m' }), ...claim(3, 400) }, '200m'],
    ['never goes below what was submitted', { ...quota({ cpu: '450m' }), ...claim(9) }, '100m'],
    ["leaves room for another's rollout", { ...quota({ cpu: '600m' }), ...beside(100) }, '200m'],
    ['unless that takes over a quarter', { ...quota({ cpu: '1' }), ...beside(500) }, '250m'],
    ["leaves room for the pod's overhead", quota({ cpu: '250m' }), '200m', { overhead: cpu('50m') }],
    [
      'ignores a quota for pods with a deadline',
      quota({ cpu: '250m' }, {}, { scopes: ['Terminating'] }),
      '300m',
    ],
    [
      'heeds it with a deadline',
      quota({ cpu: '250m' }, {}, { scopes: ['Terminating'] }),
      '250m',
      { activeDeadlineSeconds: 9 },
    ],
    ...[
      ['high', '250m'],
      ['low', '300m'],
    ].map(([priorityClassName, request]) => [
      `gives ${request} in priority class ${priorityClassName}`,
      quota(
        { cpu: '250m' },
        {},
        {
          scopeSelector: {
            matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['high'] }],
          },
        },
      ),
      request,
      { priorityClassName },
    ]),
  ]) {
    it(name, () => {
      const sizing = size({ containers: [app(cpu('100m'))], ...podSpec }, wants300m, context);
      assert.deepEqual(written(sizing), [{ requests: cpu(expected) }]);
      assert.equal(sizing.refusal, undefined);
    });
  }

  it('takes back the limit first, and the request only if it must', () => {
    const sized = (hard) =>
      written(
        size(
          [app({ memory: '100Mi' }, { memory: '1200Mi' })],
          vpaWith({ app: { memory: '2Gi' } }),
          quota({ 'limits.memory': hard }),
        ),
      );
    assert.deepEqual(sized('4Gi'), [{ requests: { memory: '2Gi' }, limits: { memory: '4Gi' } }]);
    assert.deepEqual(sized('1536Mi'), [{ requests: { memory: '1536Mi' }, limits: { memory: '1536Mi' } }]);
  });

  it('leaves a BestEffort pod as it is when requests would put it in a quota that refuses it', () => {
    const sizing = size([app()], wants300m, quota({ 'limits.cpu': '4' }, {}, { scopes: ['NotBestEffort'] }));
    assert.deepEqual(
      [written(sizing), reasons(sizing), sizing.refusal],
      [[{}], ['ResourceQuota'], undefined],
    );
  });

  it("counts a running pod's own charge as free for its replacement", () => {
    const sizing = size([app(cpu('100m'))], wants300m, quota({ cpu: '450m' }, { cpu: '350m' }), REPLACEMENT);
    assert.equal(sizing.containers[0].next.requests.cpu, 200);
  });

  it('says that a replacement would be refused when the namespace is over its quota', () => {
    const { refusal } = size(
      [app(cpu('100m'))],
      wants300m,
      quota({ cpu: '150m' }, { cpu: '200m' }),
      REPLACEMENT,
    );
    assert.equal(refusal.message, 'ResourceQuota compute has 50m of cpu left, and the pod needs 100m');
  });

  it('does not make a pod due for having more than its share', () => {
    const context = {
      ...quota({ cpu: '600m' }, { cpu: '600m' }),
      ...claim(3),
      template: { containers: [app(cpu('100m'))] },
    };
    const [sized] = size(
      { containers: [app(cpu('300m'))], nodeName: 'node' },
      wants300m,
      context,
      REPLACEMENT,
    ).containers;
    assert.deepEqual(
      [sized.target.cpu, sized.upperBound.cpu >= 300, sized.next.requests.cpu],
      [300, true, 200],
    );
  });

  it('charges only running pods in scope', () => {
    const pod = (spec, phase) => ({
      metadata: {},
      spec: { containers: [app(cpu('100m'), cpu('1'))], ...spec },
      status: { phase },
    });
    const pods = [pod({}), pod({}, 'Succeeded'), pod({ activeDeadlineSeconds: 1 })];
    assert.deepEqual(chargeOn({ spec: { scopes: ['NotTerminating'] } }, pods), {
      requests: { cpu: 100, memory: 0 },
      limits: { cpu: 1000, memory: 0 },
    });
  });
});

describe('sizing for the largest node', () => {
  const room = (name, millicores, gib) => ({ name, cpu: millicores, memory: gib * GIB });

  it('takes back growth only, and leaves slack under the cap', () => {
    const containers = [app(cpu('100m')), app(cpu('100m'), undefined, 'log')];
    const sizing = size(containers, vpaWith({ app: cpu('6'), log: cpu('50m') }), {
      nodeRooms: [room('a', 3850, 8)],
    });
    assert.deepEqual(written(sizing), [{ requests: cpu('3800m') }, { requests: cpu('50m') }]);
    assert.deepEqual(sizing.containers[0].caps, [
      { reason: 'LargestNode', resource: 'cpu', of: 'request', from: 6000, to: 3800, by: 'a' },
    ]);
    assert.equal(sizing.containers[0].lowerBound.cpu, 3420);
  });

  it('fits CPU and memory on one and the same node', () => {
    const nodeRooms = [room('fast', 8000, 4), room('deep', 4000, 64)];
    const sizing = size([app(cpu('100m'))], vpaWith({ app: { cpu: '6', memory: '16Gi' } }), { nodeRooms });
    assert.deepEqual(written(sizing), [{ requests: { cpu: '4', memory: '16Gi' } }]);
  });

  it('is lifted by an annotation, for a node autoscaler to act on', () => {
    const free = vpaWith({ app: cpu('6') });
    free.metadata.annotations = { 'snug.vpa/ignore-node-size': 'True' };
    const { containers } = size([app(cpu('100m'))], free, { nodeRooms: [room('a', 3850, 8)] });
    assert.equal(containers[0].next.requests.cpu, 6000);
  });

  for (const [name, request, nodeRooms] of [
    ['caps nothing when no node is eligible', '100m', []],
    ['caps nothing when even the template fits no node', '5', [room('a', 4000, 8)]],
  ]) {
    it(name, () => {
      assert.deepEqual(written(size([app(cpu(request))], vpaWith({ app: cpu('6') }), { nodeRooms })), [
        { requests: cpu('6') },
      ]);
    });
  }
});
