import assert from 'node:assert/strict';
import { isReady, podCondition } from '@snug/core/api';
import { inResizeOrder } from './allocation.ts';
import { nextStatus } from './next-status.ts';

const NOW_MS = Date.parse('2030-01-01T00:00:00Z');
const BACKOFF_MS = 5000;

function pod(
  has,
  wants = has,
  { usage = '1Mi', name = 'web', resizePolicy = [], spec = {}, status = {} } = {},
) {
  const state = { running: { startedAt: '2029-12-31T23:00:00Z' } };
  return {
    metadata: { name, generation: 2, annotations: { 'kwok.x-k8s.io/usage-memory': usage } },
    spec: { containers: [{ name: 'app', resources: wants, resizePolicy }], ...spec },
    status: {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [
        {
          name: 'app',
          ready: true,
          restartCount: 0,
          state,
          resources: has,
          allocatedResources: has.requests,
        },
      ],
      ...status,
    },
  };
}
const cpu = (amount) => ({ requests: { cpu: amount } });
const memoryLimit = (amount) => ({ limits: { memory: amount } });

/** Every status that the kubelet reports, until it has nothing to add. */
function play(start, { neighbours = [], nowMs = NOW_MS } = {}) {
  const room = { allocatable: { cpu: '1', memory: '1Gi' }, neighbours: () => neighbours };
  const steps = [];
  for (let current = start; steps.length < 10;) {
    const { status, wakeAtMs } = nextStatus(current, room, nowMs, BACKOFF_MS);
    if (!status) return { steps, end: current, container: current.status.containerStatuses[0], wakeAtMs };
    steps.push((current = { ...current, status: JSON.parse(JSON.stringify(status)) }));
  }
  throw new Error('The kubelet never settles');
}

describe("the kubelet's resizes", () => {
  for (const [name, has, wants, neighbour, reason] of [
    ['fills the node exactly', '100m', '400m', pod(cpu('600m')), undefined],
    ['waits for one millicore', '100m', '401m', pod(cpu('600m')), 'Deferred'],
    ['waits for the whole node', '100m', '1', pod(cpu('600m')), 'Deferred'],
    ['refuses more than the node', '100m', '1001m', pod(cpu('600m')), 'Infeasible'],
    [
      'counts what a neighbour holds, not what it waits for',
      '100m',
      '400m',
      pod(cpu('600m'), cpu('950m')),
      undefined,
    ],
    ['shrinks on an overcommitted node', '900m', '800m', pod(cpu('600m')), undefined],
  ] as const) {
    it(name, () => {
      const { end, container } = play(pod(cpu(has), cpu(wants)), { neighbours: [neighbour] });
      assert.equal(podCondition(end, 'PodResizePending')?.reason, reason);
      assert.equal(container.resources.requests.cpu, reason ? has : wants);
    });
  }

  it('allocates first, and is in progress until the container follows', () => {
    const seen = play(pod(cpu('100m'), cpu('200m'))).steps.map((step) => {
      const [{ allocatedResources, resources }] = step.status.containerStatuses;
      return [
        allocatedResources.cpu,
        resources.requests.cpu,
        podCondition(step, 'PodResizeInProgress')?.status,
      ];
    });
    assert.deepEqual(seen, [
      ['200m', '100m', 'True'],
      ['200m', '200m', undefined],
    ]);
  });

  it('drops the condition when a refused resize is taken back', () => {
    const { end } = play(pod(cpu('100m'), cpu('5')));
    assert.equal(
      podCondition(play({ ...end, spec: pod(cpu('100m')).spec }).end, 'PodResizePending'),
      undefined,
    );
  });

  it('holds back a memory limit below the usage', () => {
    const { end, container } = play(pod(memoryLimit('500Mi'), memoryLimit('200Mi'), { usage: '300Mi' }));
    assert.equal(podCondition(end, 'PodResizeInProgress').reason, 'Error');
    assert.deepEqual([container.resources.limits.memory, container.restartCount], ['500Mi', 0]);
  });

  for (const [resourceName, restartCount] of [
    ['cpu', 1],
    ['memory', 0],
  ] as const) {
    it(`restarts ${restartCount} times for CPU when the policy for ${resourceName} is to restart`, () => {
      const resizePolicy = [{ resourceName, restartPolicy: 'RestartContainer' }];
      assert.equal(
        play(pod(cpu('100m'), cpu('200m'), { resizePolicy })).container.restartCount,
        restartCount,
      );
    });
  }

  it('takes shrinking pods first, then by priority, class and time waited', () => {
    const growing = (name, options) => pod(cpu('100m'), cpu('200m'), { name, ...options });
    const since = (lastTransitionTime) => ({
      status: { conditions: [{ type: 'PodResizePending', lastTransitionTime }] },
    });
    const pods = [
      growing('new', {}),
      growing('waiting', since('2029-12-31T00:00:00Z')),
      growing('guaranteed', { status: { qosClass: 'Guaranteed' } }),
      growing('important', { spec: { priority: 10 } }),
      pod(cpu('200m'), cpu('100m'), { name: 'shrinking' }),
    ];
    assert.deepEqual(inResizeOrder(pods), pods.toReversed());
  });
});

describe("the kubelet's OOM kills", () => {
  const using = (usage, options = {}) => pod(memoryLimit('100Mi'), undefined, { usage, ...options });

  for (const [name, subject, isKilled] of [
    ['spares a container at its limit', using('100Mi'), false],
    ['kills one a byte over it', using('104857601'), true],
    ['spares one whose annotation is malformed', using('lots'), false],
    ['spares one without a limit', pod({}, {}, { usage: '1Ti' }), false],
    [
      "falls back on the pod's limit",
      pod({}, {}, { usage: '2Mi', spec: { resources: memoryLimit('1Mi') } }),
      true,
    ],
    [
      'goes by the limit in force, not by a refused one',
      pod(memoryLimit('1Mi'), { ...cpu('5'), ...memoryLimit('1Gi') }, { usage: '2Mi' }),
      true,
    ],
  ] as const) {
    it(name, () => assert.equal(isReady(play(subject).end), !isKilled));
  }

  it('backs off, and restarts for good once the usage is lower', () => {
    const killed = play(using('200Mi'));
    assert.deepEqual(
      [killed.container.state.waiting.reason, killed.wakeAtMs],
      ['CrashLoopBackOff', NOW_MS + BACKOFF_MS],
    );

    const again = play(killed.end, { nowMs: killed.wakeAtMs });
    assert.equal(again.container.restartCount, 1);
    assert.ok(!again.steps.some(isReady));

    const calm = play({ ...again.end, metadata: using('50Mi').metadata }, { nowMs: again.wakeAtMs });
    assert.deepEqual(
      [isReady(calm.end), calm.container.restartCount, calm.container.lastState.terminated.reason],
      [true, 2, 'OOMKilled'],
    );
  });

  it('leaves a pod unready that someone else made so', () => {
    const status = { conditions: [{ type: 'Ready', status: 'False' }] };
    assert.equal(isReady(play(using('1Mi', { status })).end), false);
  });
});
