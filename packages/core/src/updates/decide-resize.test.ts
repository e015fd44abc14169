import assert from 'node:assert/strict';
import { NO_GATES } from '../api/index.ts';
import { annotationsAfterResize } from '../sizing/index.ts';
import { app, quota, range } from '../../../../test/fixtures/sizing-examples.ts';
import {
  ago,
  NOW,
  oomKilled,
  outcomes,
  pendingPod,
  plan,
  pod,
  pods,
  vpa,
} from '../../../../test/fixtures/updates-examples.ts';

const RESIZE = 'resize BelowLowerBound';
const EVICT = 'evict BelowLowerBound';
const gates = { ...NO_GATES, InPlace: true, CPUStartupBoost: true };
const restarting = (resourceName) => ({
  container: { resizePolicy: [{ resourceName, restartPolicy: 'RestartContainer' }] },
});
const done = pod('z', { requests: { cpu: '300m' } });

/** A pod that runs at 100m and has asked for `cpu`. */
function resizing(type, reason, { secondsAgo = 10, cpu = '300m', name = 'a' } = {}) {
  return pod(name, {
    requests: { cpu },
    annotations: { 'snug.vpa/resized-at': ago(secondsAgo) },
    containerStatus: { resources: { requests: { cpu: '100m' } } },
    conditions: type ? [{ type, status: 'True', reason, lastTransitionTime: ago(secondsAgo) }] : [],
  });
}

/** A pod that is back at 100m after our resize to 300m. */
function undone(secondsAgo) {
  const containers = { app: { submitted: {}, written: { requests: { cpu: '300m' } } } };
  const record = JSON.stringify({ version: 1, vpa: 'web', containers });
  return pod('a', { annotations: { 'snug.vpa/resized-at': ago(secondsAgo), 'snug.vpa/sized': record } });
}
const first = (mode, given) =>
  outcomes({ ...given, vpa: vpa({ mode, ...given.vpa }), settings: { gates, ...given.settings } })[0];

describe('resizing in place', () => {
  const laterDefaultLimit = {
    gates,
    ...range({ type: 'Container', default: { cpu: '200m' } }),
    template: { containers: [app({ cpu: '100m' })] },
  };
  const setback = (reason) => ({
    setbacks: [['a', { reason, message: 'no', change: 'app: cpu 100m to 300m', untilMs: NOW + 1 }]],
    pods: [pod('a'), done],
  });
  for (const [name, given, orRecreate, inPlaceOnly = orRecreate] of [
    ['a pod that is due', {}, RESIZE],
    ['a lone replica', { pods: pods(1) }, RESIZE],
    [
      'not a lone replica that would restart, and whose new pod may come first',
      { pods: pods(1, restarting('cpu')), vpa: { annotations: { 'snug.vpa/new-pod-first': 'true' } } },
      'surge BelowLowerBound',
      'wait BelowMinReplicas',
    ],
    [
      'not a lone replica that would restart',
      { pods: pods(1, restarting('cpu')), settings: { inPlaceSkipsTolerance: true } },
      'wait BelowMinReplicas',
    ],
    [
      'a lone replica that restarts only for another resource',
      { pods: pods(1, restarting('memory')) },
      RESIZE,
    ],
    ["a Job's pod", { pods: pods(1, { spec: { restartPolicy: 'Never' } }) }, RESIZE],
    [
      'a Pending pod',
      { pods: [pendingPod('a', { cpu: '6' })] },
      'evict Unschedulable',
      'resize Unschedulable',
    ],
    ['not again before the kubelet has answered', { pods: [resizing(), done] }, 'wait ResizeInProgress'],
    ['one under way', { pods: [resizing('PodResizeInProgress'), done] }, 'wait ResizeInProgress'],
    [
      'one under way for an hour',
      { pods: [resizing('PodResizeInProgress', '', { secondsAgo: 3600 }), done] },
      EVICT,
      'wait ResizeInProgress',
    ],
    [
      'one that failed',
      { pods: [resizing('PodResizeInProgress', 'Error', { secondsAgo: 120 }), done] },
      EVICT,
      'wait ResizeInfeasible',
    ],
    [
      'one whose failure may pass',
      { pods: [resizing('PodResizeInProgress', 'Error', { secondsAgo: 119 }), done] },
      'wait ResizeInProgress',
    ],
    [
      'one that failed, once the target is higher',
      { pods: [resizing('PodResizeInProgress', 'Error', { cpu: '50m', secondsAgo: 120 }), done] },
      RESIZE,
    ],
    [
      'not an infeasible one, for a higher target',
      { pods: [resizing('PodResizePending', 'Infeasible', { cpu: '200m' }), done] },
      EVICT,
      'wait ResizeInfeasible',
    ],
    [
      'one just deferred, in an old pod',
      { pods: [resizing('PodResizePending', 'Deferred', { secondsAgo: 299 }), done] },
      'wait ResizeDeferred',
    ],
    [
      'one deferred for five minutes',
      { pods: [resizing('PodResizePending', 'Deferred', { secondsAgo: 300 }), done] },
      EVICT,
      'wait ResizeDeferred',
    ],
    [
      'an infeasible one',
      { pods: [resizing('PodResizePending', 'Infeasible'), done] },
      EVICT,
      'wait ResizeInfeasible',
    ],
    [
      'an infeasible one, once the target is lower',
      { pods: [resizing('PodResizePending', 'Infeasible', { cpu: '9' }), done] },
      RESIZE,
    ],
    [
      'an infeasible one that is no longer wanted',
      { pods: [resizing('PodResizePending', 'Infeasible')], vpa: { target: { cpu: '100m' } } },
      'resize ResizeWithdrawn',
    ],
    [
      'on a node that cannot',
      { pods: pods(2, { containerStatus: { resources: undefined } }) },
      EVICT,
      'wait ResizeUnsupported',
    ],
    [
      'into another QoS class',
      { pods: pods(2, { requests: {} }) },
      'evict RequestMissing',
      'wait QosClassWouldChange',
    ],
    [
      'not a withdrawal again at once, when it was refused',
      {
        ...setback('ResizeRefused'),
        pods: [resizing('PodResizePending', 'Deferred')],
        vpa: { target: { cpu: '100m' } },
      },
      'keep UpToDate',
    ],
    [
      'one that a later default limit rules out, though a new pod would pass',
      { pods: pods(2, { requests: { cpu: '500m' } }), sizingContextOf: () => laterDefaultLimit },
      'evict AboveUpperBound',
      'wait ReplacementWouldBeRefused',
    ],
    ['after a refusal', setback('ResizeRefused'), EVICT, 'wait ResizeRefused'],
    [
      'after the refusal of another size',
      { ...setback('ResizeRefused'), vpa: { target: { cpu: '200m' } } },
      RESIZE,
    ],
    ['after the denial of this size', setback('SizeDenied'), 'wait SizeDenied'],
    ['after the denial of another', { ...setback('SizeDenied'), vpa: { target: { cpu: '200m' } } }, RESIZE],
    ['not again at once, when it was undone', { pods: [undone(599), done] }, 'wait ResizeUndone'],
    ['but after the back-off', { pods: [undone(600), done] }, RESIZE],
    ['or for another size', { pods: [undone(1), done], vpa: { target: { cpu: '200m' } } }, RESIZE],
    ['after a passing error', setback('UpdateFailed'), 'wait UpdateFailed'],
  ]) {
    it(name, () => {
      assert.deepEqual(
        [first('InPlaceOrRecreate', given), first('InPlace', given)],
        [orRecreate, inPlaceOnly],
      );
    });
  }

  const inPlace = vpa({ mode: 'InPlaceOrRecreate' });

  it('keeps to the tolerance, counting a resize from before a restart', () => {
    assert.deepEqual(outcomes({ vpa: inPlace }), [RESIZE, 'wait ToleranceReached']);
    assert.equal(
      outcomes({ vpa: inPlace, pods: [resizing('PodResizeInProgress'), pod('b')] })[1],
      'wait ToleranceReached',
    );
  });

  it('skips the tolerance by flag', () => {
    assert.deepEqual(outcomes({ vpa: inPlace, settings: { inPlaceSkipsTolerance: true } }), [RESIZE, RESIZE]);
  });

  for (const [uncapped, message, expected, secondsAgo = 10, isUnmarked] of [
    ['230Mi', 'memory limit below current usage', 'wait ReplacementTooSmall'],
    ['240Mi', 'memory limit below current usage', 'wait ReplacementTooSmall', 10, 'unmarked'],
    ['170Mi', 'missing pod memory usage', 'wait ResizeInProgress'],
    ['230Mi', 'runtime is down', 'evict AboveUpperBound', 120],
    ['170Mi', 'memory limit below current usage', 'evict AboveUpperBound'],
  ]) {
    it(`gives ${expected} where the kubelet says "${message}" of 150Mi, and ${uncapped} is the uncapped target`, () => {
      const sized = (memory) => ({ requests: { memory }, limits: { memory } });
      const failed = pod('a', {
        containers: [{ name: 'app', resources: sized('150Mi') }],
        annotations: isUnmarked ? {} : { 'snug.vpa/resized-at': ago(secondsAgo) },
        containerStatus: { resources: sized('256Mi') },
        conditions: [
          {
            type: 'PodResizeInProgress',
            status: 'True',
            reason: 'Error',
            message,
            lastTransitionTime: ago(secondsAgo),
          },
        ],
      });
      const target = { memory: '150Mi' };
      const recommendations = [
        {
          containerName: 'app',
          target,
          lowerBound: target,
          upperBound: target,
          uncappedTarget: { memory: uncapped },
        },
      ];
      const sibling = pod('z', { containers: failed.spec.containers });
      const given = { vpa: vpa({ mode: 'InPlaceOrRecreate', recommendations }), pods: [failed, sibling] };
      assert.equal(outcomes(given)[0], expected);
    });
  }

  for (const [name, running, largest, expected] of [
    ['stands while a node could hold it', { cpu: '1' }, 8000, 'ResizeInfeasible'],
    ['is lowered to the largest node that is left', { cpu: '1' }, 2000, '2'],
    ['also where the container had no request', { memory: '1Gi' }, 2000, '2'],
    ['is taken back where the pod fills that node', { cpu: '2' }, 2000, '2'],
  ]) {
    it(`an infeasible size ${name}`, () => {
      const infeasible = resizing('PodResizePending', 'Infeasible', { cpu: '6' });
      Object.assign(infeasible.spec.containers[0].resources.requests, { ...running, cpu: '6' });
      infeasible.status.containerStatuses[0].resources = { requests: running };
      const [{ resizes, reason }] = plan({
        vpa: vpa({ mode: 'InPlace', target: { cpu: '6' } }),
        pods: [infeasible],
        settings: { gates },
        sizingContextOf: () => ({ gates, nodeRooms: [{ name: 'largest', cpu: largest, memory: 2 ** 32 }] }),
      }).verdicts;
      assert.equal(resizes?.[0].resources.requests.cpu ?? reason, expected);
    });
  }

  for (const [hard, expected] of [
    ['1699m', 'app: memory 100Mi to 200Mi; proxy: cpu 800m to 100m'],
    ['1700m', 'app: cpu 200m to 900m, memory 100Mi to 200Mi; proxy: cpu 800m to 100m'],
  ]) {
    it(`moves CPU between containers under a quota of ${hard} by ${expected}`, () => {
      const containers = [
        { name: 'app', resources: { requests: { cpu: '200m', memory: '100Mi' } } },
        { name: 'proxy', resources: { requests: { cpu: '800m' } } },
      ];
      const recommendations = Object.entries({
        app: { cpu: '900m', memory: '200Mi' },
        proxy: { cpu: '100m' },
      }).map(([containerName, target]) => ({
        containerName,
        target,
        lowerBound: target,
        upperBound: target,
      }));
      const [{ kind, message }] = plan({
        vpa: vpa({ mode: 'InPlaceOrRecreate', recommendations }),
        pods: [pod('a', { containers })],
        sizingContextOf: () => ({ gates, ...quota({ 'requests.cpu': hard }, { 'requests.cpu': '1' }) }),
      }).verdicts;
      assert.deepEqual([kind, message], ['resize', expected]);
    });
  }

  // The template's limits are twice its requests, and a quota has kept the app's below that.
  for (const [name, hard, [appTarget, proxyTarget], proxyCap, expected] of [
    ['waits for a cut', '1700Mi', ['400Mi', '100Mi'], '1Gi', ['500Mi', '200Mi']],
    ['goes with the cut where there is room', '1800Mi', ['400Mi', '100Mi'], '1Gi', ['800Mi', '200Mi']],
    ['waits though its own request falls', '1600Mi', ['350Mi', '100Mi'], '1Gi', ['500Mi', '200Mi']],
    ['waits for the cut of a limit alone', '1600Mi', ['450Mi', '500Mi'], '600Mi', ['500Mi', '600Mi']],
  ]) {
    it(`a limit that grows under a quota ${name}`, () => {
      const memory = (request, limit) => ({ requests: { memory: request }, limits: { memory: limit } });
      const containers = [
        { name: 'app', resources: memory('400Mi', '500Mi') },
        { name: 'proxy', resources: memory('500Mi', '1000Mi') },
      ];
      const noted = { app: { submitted: memory('100Mi', '200Mi'), written: containers[0].resources } };
      const record = JSON.stringify({ version: 1, vpa: 'web', containers: noted });
      const recommendations = Object.entries({ app: appTarget, proxy: proxyTarget }).map(
        ([containerName, memory]) => {
          const target = { memory };
          return { containerName, target, lowerBound: target, upperBound: target };
        },
      );
      const annotations = { 'snug.vpa/max-limits': `proxy.memory=${proxyCap}` };
      const [{ resizes }] = plan({
        vpa: vpa({ mode: 'InPlaceOrRecreate', recommendations, annotations }),
        pods: [pod('a', { containers, annotations: { 'snug.vpa/sized': record } })],
        sizingContextOf: () => ({
          gates,
          ...quota({ 'limits.memory': hard }, { 'limits.memory': '1500Mi' }),
        }),
      }).verdicts;
      assert.deepEqual(
        resizes.map(({ resources }) => resources.limits.memory),
        expected,
      );
    });
  }

  const sized = (memory) => ({ requests: { memory }, limits: { memory } });
  /** The verdict for a pod of an `app` and a `proxy`. Each list has a figure for each of the two. */
  const verdictOfPair = ({ runs, asked = runs, targets, bounds, context, mode = 'InPlace', ...rest }) => {
    const names = ['app', 'proxy'];
    const containers = names.map((name, index) => ({ name, resources: sized(asked[index]) }));
    const pair = pod('a', {
      containers,
      ready: !rest.killed,
      conditions: rest.conditions,
      annotations: { 'snug.vpa/resized-at': ago(10) },
    });
    pair.status.containerStatuses.forEach((status, index) => {
      Object.assign(status, status.name === rest.killed && oomKilled().containerStatus);
      status.resources = sized(runs[index]);
    });
    const recommendations = names.map((containerName, index) => {
      const target = { memory: targets[index] };
      return { containerName, target, lowerBound: target, upperBound: target, ...bounds };
    });
    const { kind, reason, message } = plan({
      vpa: vpa({ mode, recommendations, annotations: rest.annotations, policy: { minReplicas: 1 } }),
      pods: [pair],
      settings: { gates },
      sizingContextOf: () => ({ gates, ...context }),
    }).verdicts[0];
    return { outcome: `${kind} ${reason}`, message };
  };

  it('makes a slight cut at once, where the cure of an OOM kill waits on it', () => {
    const verdict = verdictOfPair({
      runs: ['512Mi', '1Gi'],
      targets: ['720Mi', '900Mi'],
      bounds: { lowerBound: { memory: '100Mi' }, upperBound: { memory: '2Gi' } },
      killed: 'app',
      context: quota({ 'requests.memory': '1700Mi' }, { 'requests.memory': '1536Mi' }),
    });
    assert.deepEqual(verdict, {
      outcome: 'resize OutOfMemory',
      message: 'proxy: memory 1Gi to 900Mi, memory limit 1Gi to 900Mi',
    });
  });

  it('does not take growth back for a cut that the kubelet has refused', () => {
    const { outcome } = verdictOfPair({
      runs: ['256Mi', '1Gi'],
      asked: ['376Mi', '500Mi'],
      targets: ['800Mi', '500Mi'],
      conditions: [
        { type: 'PodResizeInProgress', status: 'True', reason: 'Error', message: 'below current usage' },
      ],
      context: quota({ 'requests.memory': '1400Mi' }, { 'requests.memory': '1400Mi' }),
    });
    assert.equal(outcome, 'wait ResizeInfeasible');
  });

  it('does not withdraw a cut that growth waits on, only to ask for it again', () => {
    const { outcome } = verdictOfPair({
      runs: ['256Mi', '1Gi'],
      asked: ['256Mi', '800Mi'],
      targets: ['600Mi', '800Mi'],
      bounds: { lowerBound: { memory: '400Mi' }, upperBound: { memory: '2Gi' } },
      conditions: [
        { type: 'PodResizeInProgress', status: 'True', reason: 'Error', message: 'below current usage' },
      ],
      context: quota({ 'requests.memory': '1280Mi' }, { 'requests.memory': '1280Mi' }),
    });
    assert.equal(outcome, 'wait ResizeInfeasible');
  });

  for (const [reason, target, change] of [
    ['Deferred', '1Gi', 'app: memory 512Mi to 1Gi, memory limit 512Mi to 1Gi; '],
    ['Deferred', '1200Mi', 'app: memory 512Mi to 1Gi, memory limit 512Mi to 1Gi; '],
    ['Infeasible', '1Gi', ''],
  ]) {
    it(`${change ? 'keeps' : 'drops'} ${reason} growth beside a later cut, with a target of ${target}`, () => {
      const used = reason === 'Deferred' ? '2Gi' : '1536Mi';
      const { message } = verdictOfPair({
        runs: ['512Mi', '1Gi'],
        asked: ['1Gi', '1Gi'],
        targets: [target, '300Mi'],
        conditions: [{ type: 'PodResizePending', status: 'True', reason }],
        context: quota({ 'requests.memory': used }, { 'requests.memory': used }),
      });
      assert.equal(message, `${change}proxy: memory 1Gi to 300Mi, memory limit 1Gi to 300Mi`);
    });
  }

  it('takes deferred CPU back to cure an OOM kill, once', () => {
    const size = (cpu, memory) => ({ requests: { cpu, memory }, limits: { cpu, memory } });
    const verdictAt = (asked) => {
      const killed = oomKilled();
      const deferred = pod('a', {
        ...asked,
        ...killed,
        containerStatus: { ...killed.containerStatus, resources: size('100m', '100Mi') },
        conditions: [
          { type: 'PodResizePending', status: 'True', reason: 'Deferred', lastTransitionTime: ago(10) },
        ],
      });
      const target = vpa({ mode: 'InPlace', target: { cpu: '300m', memory: '200Mi' } });
      return plan({ vpa: target, pods: [deferred], settings: { gates } }).verdicts[0];
    };
    for (const memory of ['100Mi', '200Mi'])
      assert.deepEqual(verdictAt(size('300m', memory)).resizes[0].resources, size('100m', '200Mi'));
    assert.equal(verdictAt(size('100m', '200Mi')).reason, 'ResizeDeferred');
  });

  it('asks for no CPU again while the kubelet fails to give the memory', () => {
    const size = (cpu, memory) => ({ requests: { cpu, memory }, limits: { cpu, memory } });
    const killed = oomKilled();
    const failed = pod('a', {
      ...size('100m', '200Mi'),
      ...killed,
      containerStatus: { ...killed.containerStatus, resources: size('100m', '100Mi') },
      conditions: [
        { type: 'PodResizeInProgress', status: 'True', reason: 'Error', lastTransitionTime: ago(600) },
      ],
    });
    const reasons = ['200Mi', '300Mi'].map((memory) => {
      const target = vpa({ mode: 'InPlace', target: { cpu: '300m', memory } });
      return plan({ vpa: target, pods: [failed], settings: { gates } }).verdicts[0].reason;
    });
    assert.deepEqual(reasons, ['ResizeInfeasible', 'OutOfMemory']);
  });

  it('leaves out CPU that the API server finds beyond the node, to cure an OOM kill', () => {
    const size = (cpu, memory) => ({ requests: { cpu, memory }, limits: { cpu, memory } });
    const given = {
      vpa: vpa({ mode: 'InPlace', target: { cpu: '6', memory: '200Mi' } }),
      pods: [pod('a', { ...size('1', '100Mi'), ...oomKilled() })],
      settings: { gates },
    };
    const after = (refused, isBeyondNode) => {
      const setback = {
        reason: 'ResizeRefused',
        message: 'No.',
        untilMs: NOW + 1,
        change: refused.message,
        isBeyondNode,
      };
      return plan({ ...given, setbacks: [['a', setback]] }).verdicts[0];
    };
    const [whole] = plan(given).verdicts;
    assert.deepEqual(after(whole, true).resizes[0].resources, size('1', '200Mi'));
    assert.deepEqual(
      [after(whole, false).reason, after(after(whole, true), true).reason],
      ['ResizeRefused', 'ResizeRefused'],
    );
  });

  for (const [mode, fillsPodResourcesLate, expected] of [
    ['Recreate', true, 'evict BelowLowerBound'],
    ['InPlaceOrRecreate', true, 'evict BelowLowerBound'],
    ['InPlace', true, 'keep UpToDate'],
    ['InPlaceOrRecreate', false, 'keep UpToDate'],
  ]) {
    it(`says ${expected} in ${mode} for a request that was filled in ${fillsPodResourcesLate ? 'after' : 'before'} admission`, () => {
      const stated = { requests: {}, limits: { cpu: '2' } };
      const filled = pods(2, { spec: { resources: { ...stated, requests: { cpu: '100m' } } } });
      const template = { containers: filled[0].spec.containers, resources: stated };
      const sizingContextOf = () => ({ gates, template, fillsPodResourcesLate });
      const [{ kind, reason, replacement }] = plan({
        vpa: vpa({ mode }),
        pods: filled,
        sizingContextOf,
        settings: { gates },
      }).verdicts;
      assert.deepEqual(
        [`${kind} ${reason}`, replacement?.spec.resources],
        [expected, kind === 'evict' ? stated : undefined],
      );
    });
  }

  describe('where pod resources are filled in after admission', () => {
    const verdictOf = (
      stated,
      filled,
      options,
      recommended,
      template = { containers: pod('a', options).spec.containers, resources: stated },
    ) =>
      plan({
        vpa: vpa({ mode: 'InPlaceOrRecreate', ...recommended }),
        pods: pods(2, { ...options, spec: { resources: filled } }),
        sizingContextOf: () => ({ gates, template, fillsPodResourcesLate: true }),
      }).verdicts[0];

    it("foresees the pod's limit as its request, where no container has one", () => {
      const limits = { cpu: '2', memory: '4Gi' };
      const { replacement } = verdictOf({ limits }, { limits, requests: { cpu: '100m', memory: '4Gi' } });
      assert.deepEqual(replacement.spec.resources, { limits, requests: { memory: '4Gi' } });
    });

    it("foresees the pod's request as its limit where that is more, and its huge pages", () => {
      const stated = { requests: { memory: '1Gi' }, limits: { 'hugepages-2Mi': '1Gi' } };
      const filled = { ...stated, requests: { cpu: '100m', memory: '1Gi' } };
      const options = { requests: { cpu: '100m', memory: '100Mi' }, limits: { memory: '100Mi' } };
      const both = { memory: '1Gi', 'hugepages-2Mi': '1Gi' };
      assert.deepEqual(verdictOf(stated, filled, options).replacement.spec.resources, {
        requests: both,
        limits: both,
      });
    });

    it('cures an OOM kill where only the limit was filled in', () => {
      const [requests, limits] = [{ memory: '256Mi' }, { memory: '300Mi' }];
      const template = {
        containers: pod('a', { requests: { memory: '100Mi' }, limits }).spec.containers,
        resources: { requests },
      };
      const options = { requests, limits, ...oomKilled() };
      const { kind, reason } = verdictOf(
        { requests },
        { requests, limits },
        options,
        { target: { memory: '400Mi' } },
        template,
      );
      assert.deepEqual([kind, reason], ['evict', 'OutOfMemory']);
    });

    function underFilledMemory(cpu, killed, recommended) {
      const memory = { memory: '200Mi' };
      return verdictOf(
        { requests: { cpu: '1' } },
        { requests: { cpu: '1', ...memory }, limits: memory },
        { requests: { cpu, ...memory }, limits: memory, ...killed },
        recommended,
      );
    }

    it('resizes CPU while the eviction for memory has to wait', () => {
      const recommended = { target: { cpu: '800m', memory: '400Mi' }, policy: { minReplicas: 3 } };
      const { kind, message } = underFilledMemory('100m', oomKilled({ running: true }), recommended);
      assert.deepEqual([kind, message], ['resize', 'app: cpu 100m to 800m']);
    });

    it('cures an OOM kill before it cuts CPU', () => {
      const { kind, reason } = underFilledMemory('500m', oomKilled(), {
        target: { cpu: '200m', memory: '400Mi' },
      });
      assert.deepEqual([kind, reason], ['evict', 'OutOfMemory']);
    });

    it('evicts nothing to split a stated request anew, though a filled-in one binds a little', () => {
      const sized = (app, side) =>
        Object.entries({ app, side }).map(([name, cpu]) => ({
          name,
          resources: { requests: { cpu, memory: '100Mi' } },
        }));
      const recommendations = Object.entries({ app: '600m', side: '900m' }).map(([containerName, cpu]) => ({
        containerName,
        target: { cpu, memory: '101Mi' },
        lowerBound: { cpu, memory: '50Mi' },
      }));
      const [stated, filled] = [{ requests: { cpu: '1' } }, { requests: { cpu: '1', memory: '200Mi' } }];
      const template = { containers: sized('300m', '100m'), resources: stated };
      const running = { containers: sized('300m', '700m') };
      assert.equal(verdictOf(stated, filled, running, { recommendations }, template).kind, 'keep');
    });
  });

  it("keeps a sidecar's cut when it takes CPU back, so that the resize is not sent again and again", () => {
    const sized = (app, memory, side) => [
      { name: 'app', resources: { requests: { cpu: app, memory } } },
      { name: 'side', resources: { requests: { cpu: side } } },
    ];
    const recommendations = sized('300m', '200Mi', '50m').map(({ name, resources }) => ({
      containerName: name,
      target: resources.requests,
    }));
    const verdictAt = (containers) => {
      const conditions = [
        { type: 'PodResizePending', status: 'True', reason: 'Deferred', lastTransitionTime: ago(10) },
      ];
      const deferred = pod('a', { containers, conditions, ...oomKilled() });
      for (const [index, { resources }] of sized('100m', '100Mi', '100m').entries())
        deferred.status.containerStatuses[index].resources = resources;
      return plan({ vpa: vpa({ mode: 'InPlace', recommendations }), pods: [deferred], settings: { gates } })
        .verdicts[0];
    };
    const { resizes } = verdictAt(sized('300m', '200Mi', '50m'));
    assert.deepEqual(
      resizes.map(({ resources }) => resources.requests.cpu),
      ['100m', '50m'],
    );
    assert.equal(verdictAt(sized('100m', '200Mi', '50m')).reason, 'ResizeDeferred');
  });

  it('keeps the ratio of a limit whose request a webhook holds down, beside a resource without one', () => {
    const record = {
      submitted: { requests: { cpu: '100m', memory: '100Mi' }, limits: { memory: '200Mi' } },
      written: { requests: { cpu: '300m', memory: '300Mi' }, limits: { memory: '600Mi' } },
    };
    const annotations = {
      'snug.vpa/sized': JSON.stringify({ version: 1, vpa: 'web', containers: { app: record } }),
      vpaInPlaceUpdated: 'true',
    };
    const clamped = pod('a', {
      requests: { cpu: '150m', memory: '150Mi' },
      limits: { memory: '600Mi' },
      annotations,
    });
    const target = vpa({ mode: 'InPlaceOrRecreate', target: record.written.requests });
    assert.deepEqual(plan({ vpa: target, pods: [clamped] }).verdicts[0].resizes[0].resources, record.written);
  });

  it('cures every crash-looping pod at once, whatever the budget', () => {
    const given = {
      vpa: vpa({ mode: 'InPlaceOrRecreate', target: { memory: '200Mi' } }),
      pods: pods(3, { requests: { memory: '100Mi' }, limits: { memory: '100Mi' }, ...oomKilled() }),
      budgets: [{ metadata: { name: 'guard' }, spec: { selector: {} } }],
    };
    assert.deepEqual(outcomes(given), Array(3).fill('resize OutOfMemory'));
    assert.deepEqual(plan(given).verdicts[0].resizes[0].resources, {
      requests: { memory: '200Mi' },
      limits: { memory: '200Mi' },
    });
  });
});

describe('the tolerance for a resize', () => {
  const mode = 'InPlaceOrRecreate';
  const WAIT = 'wait ToleranceReached';

  const CONDITIONS = {
    deferred: ['PodResizePending', 'Deferred'],
    failed: ['PodResizeInProgress', 'Error'],
    infeasible: ['PodResizePending', 'Infeasible'],
  };
  const stuck = (state, resource, name) => {
    const result = resizing(...CONDITIONS[state], { secondsAgo: 300, name });
    Object.assign(result.spec.containers[0], restarting(resource).container);
    return result;
  };

  for (const [state, resource, expected] of [
    ['deferred', 'memory', RESIZE],
    ['deferred', 'cpu', WAIT],
    ['failed', 'memory', RESIZE],
    ['failed', 'cpu', WAIT],
    ['infeasible', 'cpu', RESIZE],
  ]) {
    it(`is ${expected === WAIT ? '' : 'not '}used up by ${state} CPU, where ${resource} restarts the container`, () => {
      const all = [stuck(state, resource, 'a'), pod('b', restarting(resource))];
      assert.equal(outcomes({ vpa: vpa({ mode: 'InPlace' }), pods: all, settings: { gates } })[1], expected);
    });
  }

  for (const states of [
    ['deferred', 'deferred'],
    ['failed', 'failed'],
    ['failed', 'deferred'],
  ]) {
    it(`takes back two restarts that it does not cover, and otherwise lets both become evictions in turn: ${states.join(' and ')}`, () => {
      const all = [stuck(states[0], 'cpu', 'a'), stuck(states[1], 'cpu', 'b'), done];
      const [first, second] = outcomes({ vpa: vpa({ mode }), pods: all });
      assert.deepEqual([first, second], Array(2).fill('resize ResizeWithdrawn'));
      const settings = { evictionTolerance: 0.7 };
      assert.equal(outcomes({ vpa: vpa({ mode }), pods: all, settings })[0], EVICT);
    });
  }

  const large = { requests: { cpu: '4' } };
  const pending = pendingPod('z', { cpu: '300m' });
  const [SHRINK, FINE] = ['resize AboveUpperBound', 'keep UpToDate'];
  for (const [name, all, expected, owner] of [
    [
      'lets one pod at a time make room for a Pending one',
      [...pods(2, large), pending],
      [SHRINK, WAIT, FINE],
    ],
    [
      'or for one that a quota refuses',
      pods(2, large),
      [SHRINK, WAIT],
      { creationFailure: 'exceeded quota: compute' },
    ],
    ['but not by a restart', [...pods(2, { ...large, ...restarting('cpu') }), pending], [WAIT, WAIT, FINE]],
    [
      'nor once a shrunk one is unready',
      [...pods(1, large), pod('y', { requests: { cpu: '300m' }, ready: false }), pending],
      [WAIT, FINE, FINE],
    ],
    ['and lets none grow', [...pods(2), pending], [WAIT, WAIT, FINE]],
  ]) {
    it(name, () =>
      assert.deepEqual(outcomes({ vpa: vpa({ mode }), pods: all, replicas: 3, owner }), expected),
    );
  }
});

describe('a resize of which only memory restarts the container', () => {
  const bounds = { lowerBound: { cpu: '200m', memory: '900Mi' }, upperBound: { cpu: '1', memory: '2Gi' } };
  const target = vpa({ mode: 'InPlaceOrRecreate', target: { cpu: '300m', memory: '1001Mi' }, ...bounds });
  for (const [name, count, cpu, memory, expected] of [
    ['leaves out memory that is not due', 2, '100m', '1000Mi', { cpu: '300m' }],
    ['takes in memory that is due', 2, '100m', '500Mi', { cpu: '300m', memory: '1001Mi' }],
    ['takes CPU along when only memory is due', 2, '299m', '500Mi', { cpu: '300m', memory: '1001Mi' }],
    ['gives the only replica its CPU', 1, '100m', '500Mi', { cpu: '300m' }],
    ['and then says what holds its memory', 1, '300m', '500Mi', 'BelowMinReplicas'],
  ]) {
    it(name, () => {
      const given = {
        vpa: target,
        pods: pods(count, { requests: { cpu, memory }, ...restarting('memory') }),
      };
      const [{ resizes, reason }] = plan(given).verdicts;
      assert.deepEqual(resizes?.[0].resources.requests ?? reason, expected);
    });
  }

  it('replaces deferred memory that is no longer wanted', () => {
    const deferred = pod('a', {
      ...restarting('memory'),
      requests: { cpu: '300m', memory: '6Gi' },
      containerStatus: { resources: { requests: { cpu: '100m', memory: '1000Mi' } } },
      conditions: [
        { type: 'PodResizePending', status: 'True', reason: 'Deferred', lastTransitionTime: ago(10) },
      ],
    });
    const sibling = pod('z', { requests: { cpu: '300m', memory: '1001Mi' } });
    const [{ resizes }] = plan({ vpa: target, pods: [deferred, sibling] }).verdicts;
    assert.deepEqual(resizes[0].resources.requests, { cpu: '300m', memory: '1001Mi' });
  });

  it('does not add two small drifts up to a restart', () => {
    const old = pods(2, {
      requests: { cpu: '278m', memory: '970Mi' },
      ageSeconds: 86_400,
      ...restarting('memory'),
    });
    assert.equal(outcomes({ vpa: target, pods: old })[0], 'keep UpToDate');
  });

  it('keeps on record the memory that admission wrote, and no limit that was lost', () => {
    const record = {
      submitted: { requests: { memory: '1Mi' } },
      written: { requests: { memory: '1000Mi' }, limits: { memory: '2Gi' } },
    };
    const annotations = {
      'snug.vpa/sized': JSON.stringify({ version: 1, vpa: 'web', containers: { app: record } }),
    };
    const sized = pod('a', {
      requests: { cpu: '100m', memory: '1000Mi' },
      annotations,
      ...restarting('memory'),
    });
    const [{ sizing }] = plan({ vpa: target, pods: [sized] }).verdicts;
    const { containers } = JSON.parse(annotationsAfterResize(target, sizing, sized)['snug.vpa/sized']);
    assert.deepEqual(containers.app.written, { requests: { cpu: '300m', memory: '1000Mi' } });
  });
});

describe('a startup boost', () => {
  const annotations = { 'vpaCpuStartupBoost/app': '{"requests":{"cpu":"100m"},"limits":{}}' };
  const boosted = (options) =>
    pod('a', { requests: { cpu: '900m', memory: '1Gi' }, annotations, ...options });
  const lasting = (durationSeconds) => ({
    startupBoost: { cpu: { type: 'Factor', factor: 3, durationSeconds } },
  });

  it('ends while a replacement serves out its minReadySeconds', () => {
    const inFlight = [
      { kind: 'evict', podUid: 'old', groupKey: 'web-1', replacementUid: 'a', availableAtMs: NOW + 1 },
    ];
    const given = { vpa: vpa({ spec: lasting(0) }), pods: [boosted(), done], inFlight, settings: { gates } };
    assert.equal(outcomes(given)[0], 'resize BoostEnded');
    assert.equal(plan({ ...given, vpa: vpa({ spec: lasting(90) }) }).verdicts[0].untilMs, NOW + 30_000);
  });

  it('ends with no change to memory, which could restart the container or be deferred', () => {
    const target = vpa({ mode: 'Initial', target: { cpu: '300m', memory: '2Gi' }, spec: lasting(0) });
    const [{ resizes }] = plan({ vpa: target, pods: [boosted()], settings: { gates } }).verdicts;
    assert.deepEqual(resizes[0].resources, { requests: { cpu: '300m' } });
  });

  for (const [name, vpaOptions, cpu] of [
    ['ends at the recommendation', { spec: lasting(60) }, '300m'],
    ['ends at the submitted request in mode Off', { mode: 'Off', spec: lasting(0) }, '100m'],
    [
      'ends there too when only memory is recommended',
      { target: { memory: '1Gi' }, spec: lasting(0) },
      '100m',
    ],
    [
      'ends there too while learning',
      { annotations: { 'snug.vpa/learning-period': '1d' }, spec: lasting(0) },
      '100m',
    ],
    ['ends when it has been taken off the VPA', {}, '300m'],
  ]) {
    it(name, () => {
      const [verdict] = plan({ pods: [boosted()], vpa: vpa(vpaOptions), settings: { gates } }).verdicts;
      assert.equal(verdict.reason, 'BoostEnded');
      assert.equal(verdict.resizes[0].resources.requests.cpu, cpu);
    });
  }

  it('lasts its duration, and says until when', () => {
    const [verdict] = plan({
      pods: [boosted()],
      vpa: vpa({ spec: lasting(90) }),
      settings: { gates },
    }).verdicts;
    assert.deepEqual([verdict.reason, verdict.untilMs], ['Boosted', NOW + 30_000]);
  });

  it("does not lift minReplicas for the pod's siblings", () => {
    const given = {
      pods: [boosted(), pod('b')],
      vpa: vpa({ spec: lasting(90), policy: { minReplicas: 3 } }),
      settings: { gates },
    };
    assert.deepEqual(outcomes(given), ['wait BelowMinReplicas', 'keep Boosted']);
  });

  for (const [what, mode, conditions, expected] of [
    ['is under way', 'Recreate', [], 'wait ResizeInProgress'],
    ...['Recreate', 'InPlaceOrRecreate'].map((each) => [
      `is infeasible in ${each}`,
      each,
      [{ type: 'PodResizePending', status: 'True', reason: 'Infeasible', lastTransitionTime: ago(1) }],
      'wait ResizeInfeasible',
    ]),
  ]) {
    it(`evicts no pod whose end of the boost ${what}`, () => {
      const unboosting = pod('a', {
        requests: { cpu: '300m', memory: '1000Mi' },
        annotations: { 'snug.vpa/resized-at': ago(1) },
        containerStatus: { resources: { requests: { cpu: '900m', memory: '1000Mi' } } },
        conditions,
      });
      const recommended = {
        target: { cpu: '300m', memory: '1001Mi' },
        lowerBound: { cpu: '300m', memory: '900Mi' },
      };
      assert.equal(
        first(mode, {
          pods: [unboosting, pod('z', { requests: recommended.target })],
          vpa: { spec: lasting(0), ...recommended },
        }),
        expected,
      );
    });
  }

  it('does not keep memory from a pod that is OOM-killed before it is Ready', () => {
    const target = vpa({ mode: 'InPlace', target: { cpu: '300m', memory: '2Gi' }, spec: lasting(0) });
    const [{ reason, resizes }] = plan({
      vpa: target,
      pods: [boosted(oomKilled())],
      settings: { gates },
    }).verdicts;
    assert.deepEqual([reason, resizes[0].resources], ['OutOfMemory', { requests: { memory: '2Gi' } }]);
  });

  it('replaces no Pending pod by one with the same boost', () => {
    const stuck = pendingPod('a', { cpu: '900m' });
    stuck.metadata.annotations = annotations;
    assert.equal(first('Recreate', { pods: [stuck], vpa: { spec: lasting(0) } }), 'keep Boosted');
  });

  for (const [mode, seconds, cause, expected] of [
    ['Recreate', 299, 'Insufficient cpu', 'Boosted at 900m'],
    ['Recreate', 300, 'Insufficient cpu', 'BoostEnded at 300m'],
    ['Off', 300, 'Insufficient cpu', 'BoostEnded at 100m'],
    ['Recreate', 300, 'untolerated taint', 'Boosted at 900m'],
  ]) {
    it(`gives ${expected} in mode ${mode} after ${seconds} s of ${cause}`, () => {
      const stuck = pendingPod('a', { cpu: '900m' });
      Object.assign(stuck.metadata, { annotations, creationTimestamp: ago(seconds) });
      stuck.status.conditions[0].message = `0/1 nodes are available: 1 ${cause}.`;
      const given = { pods: [stuck], vpa: vpa({ mode, spec: lasting(0) }), settings: { gates } };
      const [{ reason, resizes }] = plan(given).verdicts;
      assert.equal(`${reason} at ${resizes?.[0].resources.requests.cpu ?? '900m'}`, expected);
    });
  }

  for (const [name, isKilled, freeCpu, expected] of [
    ['holds up no cure that fits without it', true, 300, /^evict OutOfMemory/],
    ['but one that does not', true, 299, /^wait NoRoom/],
    ['and any other update, and is named', false, 300, /^wait NoRoom .* with its startup boost/],
  ]) {
    it(name, () => {
      const place = ({ spec }) =>
        Number.parseInt(spec.containers[0].resources.requests.cpu) <= freeCpu
          ? { kind: 'fits', nodeName: 'node-1' }
          : { kind: 'unfit', message: 'too little free cpu' };
      const [{ kind, reason, message }] = plan({
        vpa: vpa({ target: { cpu: '300m', memory: '2Gi' }, spec: lasting(0) }),
        pods: pods(2, { requests: { cpu: '300m', memory: '1Gi' }, ...(isKilled ? oomKilled() : {}) }),
        settings: { gates },
        place,
      }).verdicts;
      assert.match(`${kind} ${reason} ${message}`, expected);
    });
  }

  it('ends though a sibling is Pending, perhaps for that very CPU', () => {
    const given = { pods: [boosted(), pendingPod('b', { cpu: '300m' })], vpa: { spec: lasting(0) } };
    assert.equal(first('Recreate', given), 'resize BoostEnded');
  });

  it('never leads to an eviction', () => {
    const given = {
      pods: [boosted({ containerStatus: { resources: undefined } }), done],
      vpa: { spec: lasting(0) },
    };
    assert.equal(first('InPlaceOrRecreate', given), 'wait ResizeUnsupported');
  });
});

describe("resizing a Job's pod", () => {
  const size = { requests: { memory: '100Mi' }, limits: { memory: '100Mi' } };
  for (const [name, options, expected] of [
    ['goes ahead where nothing restarts', restarting('cpu'), RESIZE],
    ['does not restart its container', restarting('memory'), 'keep RunsToCompletion'],
    ['nor one that is not Ready yet', { ...restarting('memory'), ready: false }, 'keep RunsToCompletion'],
    [
      'but one without a node',
      { ...restarting('memory'), ready: false, spec: { restartPolicy: 'OnFailure', nodeName: undefined } },
      RESIZE,
    ],
    ['and one that keeps being killed', { ...restarting('memory'), ...oomKilled() }, 'resize OutOfMemory'],
  ]) {
    it(name, () => {
      const given = {
        pods: pods(2, { ...size, spec: { restartPolicy: 'OnFailure' }, ...options }),
        vpa: { target: { memory: '300Mi' } },
      };
      for (const mode of ['InPlace', 'InPlaceOrRecreate']) assert.equal(first(mode, given), expected);
    });
  }

  for (const [name, helperStatus, cpu, expected] of [
    ['restarts only the container that is killed', oomKilled().containerStatus, '100m', ['helper memory']],
    ['changes what needs no restart', {}, '300m', ['main cpu', 'helper cpu']],
  ]) {
    it(name, () => {
      const names = ['main', 'helper'];
      const resources = { ...size, requests: { ...size.requests, cpu: '100m' } };
      const containers = names.map((each) => ({ name: each, resources, ...restarting('memory').container }));
      const job = pod('a', { containers, spec: { restartPolicy: 'OnFailure' } });
      Object.assign(job.status.containerStatuses[1], helperStatus);
      const target = { cpu, memory: '300Mi' };
      const recommendations = names.map((containerName) => ({ containerName, target, lowerBound: target }));
      const [verdict] = plan({
        pods: [job, pod('b', { containers, spec: job.spec })],
        vpa: vpa({ mode: 'InPlaceOrRecreate', recommendations }),
      }).verdicts;
      const changed = verdict.changes.map(({ container, resource }) => `${container} ${resource}`);
      assert.deepEqual([verdict.kind, [...new Set(changed)]], ['resize', expected]);
    });
  }
});
