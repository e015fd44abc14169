import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DAY_MS, HOUR_MS, MIB, MINUTE_MS, SECOND_MS } from '../units/index.ts';
import { DEFAULT_SETTINGS, toRecommendation, tuningProblems, VpaModel } from './index.ts';

const START_MS = Date.UTC(2025, 0, 1);

function vpaWith(policy?, annotations?) {
  const resourcePolicy = policy && { containerPolicies: [{ containerName: '*', ...policy }] };
  return { metadata: { name: 'web', annotations }, spec: { resourcePolicy } };
}

/** An hour of 500m and 512Mi: 559m / 587m / 14913m, and a memory target of 628694953. */
function afterAnHour(vpa, { cpu = {}, memory = {}, ...rest } = {}) {
  const settings = {
    ...DEFAULT_SETTINGS,
    ...rest,
    cpu: { ...DEFAULT_SETTINGS.cpu, ...cpu },
    memory: { ...DEFAULT_SETTINGS.memory, ...memory },
  };
  const model = new VpaModel(vpa, settings);
  for (let minute = 0; minute < 60; minute++) {
    model.addSample('app', { timeMs: START_MS + minute * MINUTE_MS, pod: 'a', cpu: 500, memory: 512 * MIB });
  }
  return model;
}

const estimateOf = (model) => model.recommend(START_MS + HOUR_MS)[0];
const WHOLE_CORES = { 'vpa-post-processor.kubernetes.io/app_integerCPU': 'true' };

describe("a VPA's model", () => {
  for (const [name, policy, annotations, settings, expected] of [
    ['by default', undefined, undefined, {}, { cpu: '587m', memory: '628694953' }],
    [
      'keeps the units of a cap',
      { maxAllowed: { memory: '500M' }, minAllowed: { cpu: '1.5' } },
      {},
      {},
      { cpu: '1500m', memory: '500M' },
    ],
    [
      'lets the maximum beat the minimum',
      { minAllowed: { cpu: '2' }, maxAllowed: { cpu: '1' } },
      {},
      {},
      { cpu: '1' },
    ],
    [
      'ignores a cap of zero or less',
      { maxAllowed: { cpu: '0', memory: '-1' } },
      {},
      {},
      { cpu: '587m', memory: '628694953' },
    ],
    [
      "lets a policy's maximum beat the flag's",
      { maxAllowed: { cpu: '550m' } },
      {},
      { cpu: { maxAllowed: 100 } },
      { cpu: '550m' },
    ],
    ['rounds to whole cores', undefined, WHOLE_CORES, { integerCpu: true }, { cpu: '1' }],
    ['needs the flag for whole cores', undefined, WHOLE_CORES, {}, { cpu: '587m' }],
    [
      'keeps whole cores under a minimum',
      { minAllowed: { cpu: '1200m' } },
      WHOLE_CORES,
      { integerCpu: true },
      { cpu: '2' },
    ],
    [
      'keeps a rounding under a maximum',
      { maxAllowed: { cpu: '560m' } },
      {},
      { cpu: { roundTo: 100 } },
      { cpu: '500m' },
    ],
    [
      'gives up whole cores for a smaller maximum',
      { maxAllowed: { cpu: '700m' } },
      WHOLE_CORES,
      { integerCpu: true },
      { cpu: '700m' },
    ],
    [
      'humanises memory upwards, in whole units',
      undefined,
      {},
      { humanizeMemory: true },
      { memory: '600Mi' },
    ],
    [
      'takes a margin in per cent',
      undefined,
      { 'snug.vpa/cpu-margin': ' 100 % ' },
      {},
      { cpu: '1022m', memory: '628694953' },
    ],
    [
      "prefers a container's own margin",
      undefined,
      { 'snug.vpa/memory-margin': '1; App = 0,' },
      {},
      { memory: '546691264' },
    ],
    ['ignores a decimal comma as a whole', undefined, { 'snug.vpa/cpu-margin': '0,5' }, {}, { cpu: '587m' }],
  ]) {
    it(name, () => {
      const model = afterAnHour(vpaWith(policy, annotations), settings);
      const { target } = toRecommendation(estimateOf(model), policy);
      assert.deepEqual(target, { ...target, ...expected });
    });
  }

  it('names an annotation that it cannot read', () => {
    for (const text of ['95', 'p101', '-0.1', 'app=0.9,app=0.8', '0,95', 'high']) {
      assert.match(
        tuningProblems(vpaWith(undefined, { 'snug.vpa/cpu-percentile': text }))[0],
        /cpu-percentile is/,
        text,
      );
    }
    assert.deepEqual(
      tuningProblems(vpaWith(undefined, { 'snug.vpa/cpu-percentile': 'P99.9, proxy=.5' })),
      [],
    );
  });

  it('recommends nothing without evidence, and never lets samples move the floor of a neighbour', () => {
    const model = new VpaModel(vpaWith(), DEFAULT_SETTINGS);
    const containerNames = ['app', 'proxy'];
    assert.deepEqual(model.recommend(START_MS, { containerNames }), []);
    model.addSample('app', { timeMs: START_MS, pod: 'a', cpu: 1 });
    const cpu = { lower: 12, target: 12, upper: 1e14, uncappedTarget: 12 };
    assert.deepEqual(model.recommend(START_MS, { containerNames }), [{ containerName: 'app', cpu }]);
  });

  it('takes later peaks after a first memory sample of zero', () => {
    const model = new VpaModel(vpaWith(), DEFAULT_SETTINGS);
    model.addSample('app', { timeMs: START_MS, pod: 'a', memory: 0 });
    model.addSample('app', { timeMs: START_MS + 1, pod: 'a', memory: 512 * MIB });
    assert.equal(estimateOf(model).memory.target, 628694953);
  });

  it('takes a sample that is stamped just before a kill', () => {
    const model = afterAnHour(vpaWith());
    model.addOom('app', { timeMs: START_MS + HOUR_MS, pod: 'a', requestBytes: MIB });
    model.addSample('app', { timeMs: START_MS + HOUR_MS - 1, pod: 'a', memory: 1024 * MIB });
    assert.equal(estimateOf(model).memory.target, 1238659775);
  });

  it('counts an hourly sample as sixty minutes of confidence', () => {
    const model = new VpaModel(vpaWith(), DEFAULT_SETTINGS);
    for (let hour = 0; hour <= 8 * 24; hour++)
      model.addSample('app', { timeMs: START_MS + hour * HOUR_MS, pod: 'a', cpu: 500, minutes: 60 });
    assert.equal(estimateOf(model).cpu.upper, Math.trunc(587 * 1.125));
  });

  it("applies a policy's own settings only behind the gate, and drops them with the policy", () => {
    const policy = {
      oomBumpUpRatio: '1.5',
      oomMinBumpUp: '0',
      memoryAggregationIntervalSeconds: 60,
      memoryAggregationIntervalCount: 2,
    };
    const settingsOf = (model) => model.container('app').rules.settings;
    assert.deepEqual(settingsOf(afterAnHour(vpaWith(policy))), DEFAULT_SETTINGS);
    const model = afterAnHour(vpaWith(policy), { perVpaConfig: true });
    const own = {
      oomBumpRatio: 1.5,
      oomMinBumpBytes: 0,
      memoryIntervalMs: MINUTE_MS,
      memoryIntervalCount: 2,
    };
    assert.deepEqual(settingsOf(model), { ...model.settings, ...own });
    model.configure(vpaWith());
    assert.equal(settingsOf(model), model.settings);
  });

  it('keeps lower <= target <= upper, whatever the usage, percentile and caps', () => {
    const amount = fc.integer({ min: 0, max: 9000 });
    fc.assert(
      fc.property(
        fc.array(amount, { minLength: 1 }),
        fc.integer({ min: 0, max: 100 }),
        amount,
        amount,
        (usage, percentile, least, most) => {
          const policy = { minAllowed: { cpu: `${least}m` }, maxAllowed: { cpu: `${most}m` } };
          const model = new VpaModel(
            vpaWith(policy, { 'snug.vpa/cpu-percentile': `p${percentile}` }),
            DEFAULT_SETTINGS,
          );
          usage.forEach((cpu, day) =>
            model.addSample('app', { timeMs: START_MS + day * DAY_MS, pod: 'a', cpu, minutes: 1440 }),
          );
          const { lower, target, upper } = estimateOf(model).cpu;
          assert.ok(lower <= target && target <= upper && (most === 0 || upper <= most));
        },
      ),
      { seed: 3, numRuns: 300 },
    );
  });
});

describe('at a day a minute, with two pods sampled each second', () => {
  for (const idleSeconds of [1, 45, 600, 7000]) {
    it(`follows a rise within 11 s and a fall within 5 minutes, after ${idleSeconds} s of idling`, () => {
      const model = new VpaModel(vpaWith(), { ...DEFAULT_SETTINGS, timeScale: 1440 });
      let timeMs = START_MS;
      const targetAfter = (seconds, cpu, memory) => {
        for (let second = 0; second < seconds; second++) {
          timeMs += SECOND_MS;
          for (const pod of ['a', 'b']) model.addSample('app', { timeMs, pod, cpu, memory, minutes: 24 });
        }
        return toRecommendation(model.recommend(timeMs)[0]).target;
      };
      assert.deepEqual(targetAfter(idleSeconds, 1, MIB), { cpu: '25m', memory: '250Mi' });
      assert.equal(targetAfter(1, 800, 380 * MIB).memory, '476450463');
      assert.deepEqual(targetAfter(10, 800, 380 * MIB), { cpu: '920m', memory: '476450463' });
      targetAfter(600, 800, 380 * MIB);
      assert.deepEqual(targetAfter(300, 1, MIB), { cpu: '25m', memory: '250Mi' });
    });
  }
});
