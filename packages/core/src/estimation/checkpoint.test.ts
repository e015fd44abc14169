import assert from 'node:assert/strict';
import fc from 'fast-check';
import { DAY_MS, HOUR_MS, MIB, MINUTE_MS, SECOND_MS } from '../units/index.ts';
import {
  DEFAULT_SETTINGS,
  explainCheckpoint,
  parseCheckpoint,
  restoreCheckpoint,
  saveCheckpoint,
  VpaModel,
} from './index.ts';

const START_MS = Date.UTC(2025, 0, 1);
const STATE = 'snug.vpa/state';
const VPA = { metadata: { name: 'web' }, spec: { targetRef: { kind: 'Deployment', name: 'web' } } };
const scaled = (timeScale) => ({ ...DEFAULT_SETTINGS, timeScale });
const throughJson = (value) => JSON.parse(JSON.stringify(value));

/** Feeds one pod a sample per model hour, and gives the real time at the end. */
function feed(model, fromMs, modelDays, cpu, mib) {
  const stepMs = HOUR_MS / model.settings.timeScale;
  for (let hour = 1; hour <= modelDays * 24; hour++) {
    model.addSample('app', { timeMs: fromMs + hour * stepMs, pod: 'a', cpu, memory: mib * MIB, minutes: 60 });
  }
  return fromMs + modelDays * 24 * stepMs;
}

function restored(content, settings, nowMs, strategy?) {
  const model = new VpaModel(VPA, settings, strategy);
  restoreCheckpoint(model, 'app', parseCheckpoint(throughJson(content)), nowMs);
  return model;
}

const targets = (model, nowMs) =>
  model.recommend(nowMs).flatMap(({ cpu, memory }) => [cpu?.target, memory?.target]);
const BUSY = [587, 628694953];
const IDLE = [25, 250 * MIB];

describe('a history that arrives after the first live sample', () => {
  for (const liveMib of [400, 3000]) {
    it(`gives the weights of one that came first, with ${liveMib}Mi live`, () => {
      const past = new VpaModel(VPA, DEFAULT_SETTINGS);
      const nowMs = feed(past, feed(past, START_MS, 1, 100, 2000), 1.5, 100, 500);
      const content = saveCheckpoint(past, 'app', nowMs);
      const live = { timeMs: nowMs + MINUTE_MS, pod: 'a', cpu: 100, memory: liveMib * MIB };
      const [early, late] = [restored(content, DEFAULT_SETTINGS, nowMs), new VpaModel(VPA, DEFAULT_SETTINGS)];
      for (const model of [early, late]) model.addSample('app', live);
      restoreCheckpoint(late, 'app', parseCheckpoint(content), nowMs);
      const percentiles = (model) =>
        [0.1, 0.3, 0.5, 0.7, 0.9].map((at) => model.container('app').usage.memory.percentile(at));
      assert.deepEqual(percentiles(late), percentiles(early));
    });
  }
});

describe('a pod that is replaced under its name', () => {
  it('adds no second peak for the day, and is forgotten after it', () => {
    const model = new VpaModel(VPA, DEFAULT_SETTINGS);
    const { usage } = model.container('app');
    model.addSample('app', { timeMs: START_MS, pod: 'web-0', memory: 2048 * MIB });
    const { total } = usage.memory.export();
    model.forgetPod('web-0', START_MS);
    model.addSample('app', { timeMs: START_MS + MINUTE_MS, pod: 'web-0', memory: 2048 * MIB });
    assert.equal(usage.memory.export().total, total);
    model.forgetPod('web-0', START_MS + DAY_MS);
    assert.equal(usage.instances.size, 0);
  });
});

describe('a checkpoint', () => {
  for (const [name, pods, isHungry] of [
    ['newest', 60, (pod) => pod >= 55],
    ['oldest', 80, (pod) => pod < 9],
  ]) {
    it(`keeps the memory target of ${pods} pods, of which the ${name} use most`, () => {
      const sample = (model, timeMs) => {
        for (let pod = 0; pod < pods; pod++)
          model.addSample('app', {
            timeMs,
            pod: `${pod}`,
            cpu: 1,
            memory: (isHungry(pod) ? 2048 : 300) * MIB,
          });
        return model;
      };
      const [before, nowMs] = [sample(new VpaModel(VPA, DEFAULT_SETTINGS), START_MS), START_MS + MINUTE_MS];
      const after = restored(saveCheckpoint(before, 'app', START_MS), DEFAULT_SETTINGS, nowMs);
      assert.deepEqual(targets(sample(after, nowMs), nowMs), targets(before, nowMs));
    });
  }

  it('keeps the open interval, so that restarts neither forget a peak nor count it twice', () => {
    let model = new VpaModel(VPA, DEFAULT_SETTINGS);
    let nowMs = feed(model, START_MS, 1 / 24, 500, 512);
    for (let restart = 0; restart < 20; restart++) {
      model = restored(saveCheckpoint(model, 'app', nowMs), DEFAULT_SETTINGS, nowMs);
      nowMs = feed(model, nowMs, 1 / 24, 500, 1);
    }
    assert.deepEqual(saveCheckpoint(model, 'app', nowMs).status.memoryHistogram.bucketWeights, { 26: 10000 });
  });

  const weekly = { containerPolicies: [{ containerName: '*', memoryAggregationIntervalSeconds: 604_800 }] };
  for (const [name, resourcePolicy, cpu] of [
    ["under a VPA's own longer interval", weekly, {}],
    ['though the half-life of CPU has changed', undefined, { halfLifeMs: DAY_MS / 2 }],
  ]) {
    it(`keeps the open interval ${name}`, () => {
      const [vpa, settings] = [
        { ...VPA, spec: { ...VPA.spec, resourcePolicy } },
        { ...DEFAULT_SETTINGS, perVpaConfig: true },
      ];
      const [before, after] = [
        new VpaModel(vpa, settings),
        new VpaModel(vpa, { ...settings, cpu: { ...settings.cpu, ...cpu } }),
      ];
      const nowMs = feed(before, START_MS, 0.5, 100, 4096);
      restoreCheckpoint(after, 'app', parseCheckpoint(saveCheckpoint(before, 'app', nowMs)), nowMs);
      feed(after, nowMs, 0.25, 100, 500);
      assert.ok(after.container('app').usage.memory.percentile(0.1) > 4096 * MIB);
    });
  }

  it('drops its OOM floor at the next sample, once that response is turned off', () => {
    const model = new VpaModel(VPA, DEFAULT_SETTINGS);
    const nowMs = feed(model, START_MS, 1, 100, 512);
    model.addOom('app', { timeMs: nowMs, pod: 'a', requestBytes: 512 * MIB, limitBytes: 16_384 * MIB });
    const floorsUnder = (settings) => {
      const next = restored(saveCheckpoint(model, 'app', nowMs), { ...DEFAULT_SETTINGS, ...settings }, nowMs);
      feed(next, nowMs, 1, 100, 512);
      return next.container('app').oom.floors.length;
    };
    assert.deepEqual(
      [floorsUnder({ oomBumpRatio: 1 }), floorsUnder({ oomBumpRatio: 1, oomMinBumpBytes: 0 })],
      [1, 0],
    );
  });

  it('keeps OOM evidence, with the model time that it has left', () => {
    const model = new VpaModel(VPA, scaled(1440));
    model.addOom('app', { timeMs: START_MS, pod: 'a', requestBytes: MIB, limitBytes: 1000 * MIB });
    const later = restored(saveCheckpoint(model, 'app', START_MS), DEFAULT_SETTINGS, START_MS + MINUTE_MS);
    assert.equal(later.recommend(START_MS + 6 * DAY_MS)[0].memory.lower, 1200 * MIB);
    assert.equal(later.recommend(START_MS + 8 * DAY_MS)[0].memory.target, 250 * MIB);
  });

  it('keeps OOM evidence whose last kill was stored without its limit', () => {
    const oom = {
      floors: [{ cause: 'kill', bytes: 644245094, failedBytes: 512 * MIB, untilMs: START_MS + 8 * DAY_MS }],
      lastKill: { timeMs: START_MS, requestBytes: 256 * MIB },
      killedSize: { requestBytes: 256 * MIB, limitBytes: 512 * MIB },
    };
    const model = new VpaModel(VPA, DEFAULT_SETTINGS);
    const content = saveCheckpoint(model, 'app', feed(model, START_MS - DAY_MS, 1, 10, 100));
    const { annotations } = content.metadata;
    annotations[STATE] = JSON.stringify({ ...JSON.parse(annotations[STATE]), oom });
    assert.deepEqual(throughJson(restored(content, DEFAULT_SETTINGS, START_MS).container('app').oom), oom);
  });

  // Ninety days take the weights to 2^90 of their face value.
  for (const [from, to, hasState] of [
    [1440, 1, true],
    [1440, 1, false],
    [1, 1440, true],
    [1, 1440, false],
    [77_777, 1440, true],
    [1440, 1440, true],
  ]) {
    it(`from time scale ${from} to ${to}, ${hasState ? 'with' : 'without'} its annotation, is neither lost nor overwhelming`, () => {
      const writer = new VpaModel(VPA, scaled(from));
      const savedMs = Math.ceil(feed(writer, START_MS, 90, 500, 512) / SECOND_MS) * SECOND_MS;
      const content = saveCheckpoint(writer, 'app', savedMs);
      const reader = restored(hasState ? content : { ...content, metadata: {} }, scaled(to), savedMs);
      const dayLaterMs = feed(reader, savedMs, 1, 1, 1);
      assert.deepEqual(targets(reader, dayLaterMs), BUSY);
      assert.deepEqual(targets(reader, feed(reader, dayLaterMs, 6, 1, 1)), IDLE);
    });
  }

  it('that is dated years ahead still gives way to new samples', () => {
    const writer = new VpaModel(VPA, DEFAULT_SETTINGS);
    const content = saveCheckpoint(writer, 'app', feed(writer, START_MS + 900 * DAY_MS, 1, 500, 512));
    const reader = restored(content, DEFAULT_SETTINGS, START_MS);
    assert.deepEqual(targets(reader, feed(reader, START_MS, 8, 1, 1)), IDLE);
  });

  it('drops its annotation when upstream has rewritten the status since', () => {
    const content = saveCheckpoint(new VpaModel(VPA, scaled(1440)), 'app', START_MS);
    assert.equal(parseCheckpoint(content).state.settings.timeScale, 1440);
    content.status.lastUpdateTime = '2025-02-02T00:00:00Z';
    assert.equal(parseCheckpoint(content).state, undefined);
  });

  it("lets a reader without the recommender's flags repeat every step", () => {
    const seen = [];
    const strategy = {
      name: 'counting',
      create: (count = 0) => ({
        addSample: ({ timeMs }) => seen.push(timeMs) && count++,
        estimate: (resource) =>
          resource === 'cpu' ? { lower: count, target: count, upper: count } : undefined,
        describe: () => `${count} samples`,
        save: () => count,
      }),
    };
    const settings = {
      ...scaled(1440),
      cpu: { ...DEFAULT_SETTINGS.cpu, podMinimum: 400 },
      memory: { ...DEFAULT_SETTINGS.memory, margin: 0.5, roundTo: MIB, maxAllowed: 1100 * MIB },
    };
    const model = new VpaModel(VPA, settings, strategy);
    const nowMs = feed(model, START_MS, 2.5, 500, 512);
    model.addOom('app', { timeMs: nowMs, pod: 'a', requestBytes: MIB, limitBytes: 1001 * MIB });
    const [expected] = model.recommend(nowMs, { containerNames: ['app', 'proxy'] });
    const checkpoint = {
      ...throughJson(saveCheckpoint(model, 'app', nowMs, 2)),
      spec: { containerName: 'app' },
    };

    const [cpu, memory] = explainCheckpoint(VPA, checkpoint, nowMs, [strategy]).resources;
    assert.deepEqual([cpu.result, memory.result], [expected.cpu, expected.memory]);
    assert.deepEqual(
      cpu.steps.slice(3).map(({ text }) => text),
      ['counting: 60 samples', 'raised to the floor of 400m per pod, shared by 2 containers'],
    );
    assert.deepEqual(
      memory.steps.map(({ kind }) => kind),
      ['usage', 'margin', 'confidence', 'strategy', 'oom', 'rounding', 'maxAllowed'],
    );
    assert.match(memory.steps[4].text, /kill at 1001Mi, until 2025-01-01T00:10:30Z unless usage renews it$/);
    assert.equal(seen[1] - seen[0], HOUR_MS, 'the strategy sees model time');
  });
});

describe('the reader of checkpoints', () => {
  const writer = new VpaModel(VPA, DEFAULT_SETTINGS);
  const nowMs = feed(writer, START_MS, 2, 500, 512) - HOUR_MS;
  writer.noteMemoryRequest('app', 900 * MIB, nowMs);
  writer.noteMemoryRequest('app', 600 * MIB, nowMs);
  writer.addOom('app', { timeMs: nowMs, pod: 'a', requestBytes: 600 * MIB });
  const { metadata, status } = throughJson(saveCheckpoint(writer, 'app', nowMs));
  const whole = { status, state: JSON.parse(metadata.annotations[STATE]) };

  for (const [name, change, message] of [
    ['another version', { version: 'v4' }, /version is not v3/],
    ['a negative total', { cpuHistogram: { totalWeight: -1 } }, /cpuHistogram.totalWeight/],
    ['a bucket out of range', { memoryHistogram: { bucketWeights: { 176: 1 } } }, /bucket "176"/],
    ['a weight that is no number', { cpuHistogram: { bucketWeights: { 1: '1' } } }, /bucketWeights.1 /],
  ]) {
    it(`refuses ${name}`, () =>
      assert.throws(() => parseCheckpoint({ metadata, status: Object.assign({}, status, change) }), message));
  }

  it('either refuses a damaged one with a RangeError, or gives a model that works', () => {
    const pathsIn = (value, path = []) =>
      typeof value === 'object' && value
        ? Object.keys(value).flatMap((key) => [[...path, key], ...pathsIn(value[key], [...path, key])])
        : [];
    const junk = fc.oneof(
      fc.jsonValue({ maxDepth: 2 }),
      fc.double({ min: 0, noDefaultInfinity: true }),
      fc.constantFrom(0, 1, 1e18, undefined),
      fc.date({ noInvalidDate: true }).map((date) => date.toISOString()),
    );
    fc.assert(
      fc.property(
        fc.array(fc.tuple(fc.constantFrom(...pathsIn(whole)), junk), { minLength: 1, maxLength: 3 }),
        (damages) => {
          const copy = throughJson(whole);
          for (const [path, value] of damages) {
            const parent = path.slice(0, -1).reduce((node, key) => node?.[key], copy);
            if (typeof parent === 'object' && parent) parent[path.at(-1)] = structuredClone(value);
          }
          const content = throughJson({
            metadata: { annotations: { [STATE]: JSON.stringify(copy.state) } },
            status: copy.status,
          });
          try {
            parseCheckpoint(content);
          } catch (error) {
            return assert.ok(error instanceof RangeError && error.message.startsWith('status.'), error);
          }
          const model = restored(content, DEFAULT_SETTINGS, nowMs);
          const laterMs = feed(model, nowMs, 0.125, 500, 512);
          const [{ cpu, memory }] = model.recommend(laterMs);
          for (const { lower, target, upper } of [cpu, memory])
            assert.ok(Number.isInteger(lower) && lower <= target && target <= upper && upper <= 1e14);
          assert.ok(parseCheckpoint(throughJson(saveCheckpoint(model, 'app', laterMs))).state);
        },
      ),
      { seed: 4, numRuns: 3000 },
    );
  });

  it('gives back the same targets for any history', () => {
    const sample = fc.tuple(fc.nat(HOUR_MS), fc.constantFrom('a', 'b'), fc.nat(16_000), fc.nat(2 ** 35));
    fc.assert(
      fc.property(fc.array(sample, { minLength: 1, maxLength: 100 }), (samples) => {
        const model = new VpaModel(VPA, DEFAULT_SETTINGS);
        let timeMs = START_MS;
        for (const [gapMs, pod, cpu, memory] of samples)
          model.addSample('app', { timeMs: (timeMs += gapMs), pod, cpu, memory });
        const copy = restored(saveCheckpoint(model, 'app', timeMs), DEFAULT_SETTINGS, timeMs);
        for (const resource of ['cpu', 'memory']) {
          // Stored weights are rounded to a ten-thousandth of the heaviest.
          const [own, value] = [
            model.container('app').usage[resource],
            copy.container('app').usage[resource].percentile(0.9),
          ];
          assert.ok(own.percentile(0.899) <= value && value <= own.percentile(0.901));
        }
      }),
      { seed: 5 },
    );
  });
});
