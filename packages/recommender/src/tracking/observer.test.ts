import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { strategyFor } from '@snug/core/adaptive';
import { DEFAULT_SETTINGS, floorAt } from '@snug/core/estimation';
import { HOUR_MS, MIB } from '@snug/core/units';
import { adopt, contentOf } from '../history/checkpoint-content.ts';
import { RESIZED_ANNOTATION } from '../oom/kills.ts';
import { Sampler } from '../usage/sampler.ts';
import { Observer } from './observer.ts';
import { Subject } from './subject.ts';

const BY_POOL = { 'snug.vpa/size-by-node-label': 'pool' };

const ignoring = new Proxy({}, { get: () => () => {} });
const view = {
  nodeOf: ({ spec }) => ({ metadata: { labels: { pool: spec.nodeName } } }),
  evictionsOf: () => [],
};
const observer = new Observer({
  view,
  gates: {},
  log: ignoring,
  quality: ignoring,
  metrics: ignoring,
  onNews() {},
});

function vpa(annotations, updateMode = 'InPlaceOrRecreate') {
  const spec = { targetRef: { kind: 'DaemonSet', name: 'agent' }, updatePolicy: { updateMode } };
  return { metadata: { name: 'agent', annotations }, spec };
}

function subjectOf(vpa) {
  const subject = new Subject(vpa, DEFAULT_SETTINGS, strategyFor(vpa, 'classic'), Date.now());
  return Object.assign(subject, { containerNames: ['app'] });
}

function restarted(subject, vpa) {
  const next = subjectOf(vpa);
  adopt(next, 'app', contentOf(subject, 'app', Date.now()), Date.now());
  return next;
}

function podOn(pool, mib, conditions = []) {
  const resources = { requests: { memory: `${mib}Mi` }, limits: { memory: `${mib}Mi` } };
  const name = `${pool}-${mib}Mi`;
  return {
    metadata: { name, uid: name, annotations: { [RESIZED_ANNOTATION]: 'true' } },
    spec: { nodeName: pool, containers: [{ name: 'app', resources }] },
    status: { phase: 'Running', conditions, containerStatuses: [{ name: 'app', resources }] },
  };
}

function killed(pod) {
  const terminated = { reason: 'OOMKilled', finishedAt: new Date().toISOString() };
  const containerStatuses = [
    { ...pod.status.containerStatuses[0], restartCount: 1, lastState: { terminated } },
  ];
  return { ...pod, status: { ...pod.status, containerStatuses } };
}

const unplaced = (pod) => ({
  ...pod,
  spec: { ...pod.spec, nodeName: undefined },
  status: { phase: 'Pending' },
});
const failed = (pod) => ({ ...pod, status: { ...pod.status, phase: 'Failed' } });

function runAnHour(subject) {
  mock.timers.tick(HOUR_MS);
  for (const [name, { pod }] of subject.pods)
    observer.addSample(subject, pod, 'app', { timeMs: Date.now(), pod: name, cpu: 100, memory: 100 * MIB });
}

const floorMib = (subject, pool) =>
  floorAt(subject.groupModel(pool).container('app').oom, Date.now())?.bytes / MIB;

describe("observing a DaemonSet's pods", () => {
  beforeEach(() => mock.timers.enable({ apis: ['Date'], now: Date.UTC(2026, 0, 1) }));
  afterEach(() => mock.timers.reset());

  it('minds a resize policy for as long as any pod has it, whichever changed last', () => {
    const subject = subjectOf(vpa({ 'snug.vpa/strategy': 'adaptive' }));
    const [old, fresh] = [podOn('a', 100), podOn('b', 100)];
    old.spec.containers[0].resizePolicy = [{ resourceName: 'cpu', restartPolicy: 'RestartContainer' }];
    observer.observePods(subject, [old, fresh]);
    assert.deepEqual(subject.restartingResources, ['cpu']);
    observer.noteResizePolicies(subject, [fresh]);
    assert.deepEqual(subject.restartingResources, []);
  });

  for (const [when, addLabel] of [
    ['while it runs', (subject) => (subject.configure(vpa(BY_POOL), undefined), subject)],
    [
      'before a restart',
      (subject) => (subject.configure(vpa(BY_POOL), undefined), restarted(subject, vpa(BY_POOL))),
    ],
    ['while it is down', (subject) => restarted(subject, vpa(BY_POOL))],
  ]) {
    it(`keeps an OOM floor in the groups of a label that is added ${when}`, () => {
      const subject = subjectOf(vpa({}));
      observer.observePods(subject, [podOn('big', 1000)]);
      runAnHour(subject);
      observer.observePods(subject, [killed(podOn('big', 1000))]);
      assert.equal(floorMib(addLabel(subject), 'big'), 1200);
    });
  }

  it("gives one group's floor to no other, also after a restart", () => {
    const subject = subjectOf(vpa(BY_POOL));
    observer.observePods(subject, [podOn('big', 1000)]);
    runAnHour(subject);
    observer.observePods(subject, [killed(podOn('big', 1000))]);
    for (const each of [subject, restarted(subject, vpa(BY_POOL))])
      assert.deepEqual([floorMib(each, 'big'), floorMib(each, 'small')], [1200, NaN]);
  });

  it('gives a later group only the floor from before the label, also after a restart', () => {
    const subject = subjectOf(vpa({}));
    observer.observePods(subject, [podOn('small', 500)]);
    runAnHour(subject);
    observer.observePods(subject, [killed(podOn('small', 500))]);
    subject.configure(vpa(BY_POOL), undefined);
    observer.observePods(subject, [podOn('big', 8000)]);
    runAnHour(subject);
    observer.observePods(subject, [killed(podOn('big', 8000))]);
    for (const each of [restarted(subject, vpa(BY_POOL)), subject])
      assert.deepEqual([floorMib(each, 'big'), floorMib(each, 'later')], [9600, 600]);
  });

  it('undoes the first shrink of a group that is younger than its pods', () => {
    const subject = subjectOf(vpa({}));
    observer.observePods(subject, [podOn('small', 2400)]);
    subject.configure(vpa(BY_POOL), undefined);
    runAnHour(subject);
    observer.forgetPod(subject, 'small-2400Mi');
    observer.observePods(subject, [podOn('small', 250)]);
    runAnHour(subject);
    observer.observePods(subject, [killed(podOn('small', 250))]);
    assert.equal(floorMib(subject, 'small'), 2400);
  });

  it('undoes a shrink by a pod that was made before it had a node', () => {
    const subject = subjectOf(vpa(BY_POOL));
    observer.observePods(subject, [podOn('small', 2400)]);
    runAnHour(subject);
    observer.forgetPod(subject, 'small-2400Mi');
    for (const pod of [unplaced(podOn('small', 250)), podOn('small', 250), killed(podOn('small', 250))])
      observer.observePods(subject, [pod]);
    assert.equal(floorMib(subject, 'small'), 2400);
  });

  for (const [which, earlier] of [
    ['never had a node', unplaced(podOn('big', 8000))],
    ['lingers after its end', failed(podOn('big', 8000))],
  ]) {
    it(`does not go back to the size of a pod that ${which}`, () => {
      const subject = subjectOf(vpa({}));
      observer.observePods(subject, [earlier, podOn('big', 1000)]);
      runAnHour(subject);
      observer.observePods(subject, [killed(podOn('big', 1000))]);
      assert.equal(floorAt(subject.model.container('app').oom, Date.now()).bytes / MIB, 1200);
    });
  }

  it('undoes a shrink whose first pod came and failed while nobody looked', () => {
    const subject = subjectOf(vpa(BY_POOL));
    observer.observePods(subject, [podOn('big', 8000)]);
    runAnHour(subject);
    const next = restarted(subject, vpa(BY_POOL));
    const [first, second] = [podOn('big', 1000), podOn('big', 1001)];
    first.metadata.annotations = {};
    observer.observePods(next, [failed(killed(first)), second]);
    assert.equal(floorMib(next, 'big'), 8000);
  });

  it('counts a kill that nobody saw, though another group was sized last', () => {
    const subject = subjectOf(vpa(BY_POOL));
    observer.observePods(subject, [podOn('big', 1000), podOn('small', 250)]);
    runAnHour(subject);
    const next = restarted(subject, vpa(BY_POOL));
    observer.observePods(next, [killed(podOn('big', 1000))]);
    assert.equal(floorMib(next, 'big'), 1200);
  });

  it('stops expecting evictions when the mode allows none', () => {
    const adaptive = { 'snug.vpa/strategy': 'adaptive' };
    const subject = subjectOf(vpa(adaptive));
    observer.observePods(subject, [podOn('big', 1000, [{ type: 'PodResizePending', status: 'True' }])]);
    observer.noteResizeTrouble(subject);
    assert.equal(subject.model.container('app').restartsOnResize, true);
    subject.configure(vpa(adaptive, 'InPlace'), subject.model.strategy);
    observer.noteResizeTrouble(subject);
    assert.equal(subject.model.container('app').restartsOnResize, false);
  });
});

describe("a restarted container's CPU", () => {
  for (const [name, steadyPool, isStartingUp] of [
    ['is start-up beside a steady pod of its node group', 'small', true],
    ['is load when the steady pods are all in other groups', 'large', false],
  ]) {
    it(name, () => {
      const subject = subjectOf(vpa(BY_POOL));
      const pod = podOn('small', 100);
      pod.metadata.namespace = 'shop';
      observer.observePods(subject, [pod, podOn(steadyPool, 200)]);
      observer.observePods(subject, [killed(pod)]);
      const addSample = mock.fn();
      const sampler = new Sampler(
        { observer: { addSample, groupOf: observer.groupOf.bind(observer) }, gates: {}, view },
        { intervalMs: 60_000, settings: DEFAULT_SETTINGS },
      );
      const readings = new Map([['shop/small-100Mi', [{ container: 'app', timeMs: 1, cpu: 500 }]]]);
      sampler.measure(subject, subject.pods.get('small-100Mi'), readings);
      assert.equal(addSample.mock.calls[0].arguments[3].isStartingUp, isStartingUp);
    });
  }
});
