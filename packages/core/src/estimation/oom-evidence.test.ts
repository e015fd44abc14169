import assert from 'node:assert/strict';
import { DAY_MS, HOUR_MS, MIB, MINUTE_MS } from '../units/index.ts';
import { DEFAULT_SETTINGS, describeFloor, VpaModel } from './index.ts';

const CALM_TARGET = 628694953;

/** Twenty pods that have used 512Mi for a week. */
class Workload {
  nowMs = Date.UTC(2025, 0, 1);

  constructor(settings = {}) {
    this.model = new VpaModel(
      { metadata: { name: 'agent' }, spec: {} },
      { ...DEFAULT_SETTINGS, ...settings },
    );
    this.run(7);
  }

  run(days, firstPodMib = 512) {
    for (let hour = 0; hour < days * 24; hour++) {
      this.nowMs += HOUR_MS;
      for (let pod = 0; pod < 20; pod++) {
        const memory = (pod === 0 ? firstPodMib : 512) * MIB;
        this.model.addSample('app', { timeMs: this.nowMs, pod: `${pod}`, cpu: 10, memory, minutes: 60 });
      }
    }
    return this;
  }

  resize(mib) {
    this.model.noteMemoryRequest('app', mib * MIB, this.nowMs);
    return this;
  }

  kill(requestMib, limitMib?) {
    this.nowMs += MINUTE_MS;
    this.model.addOom('app', {
      timeMs: this.nowMs,
      pod: '0',
      requestBytes: requestMib * MIB,
      limitBytes: limitMib && limitMib * MIB,
    });
    return this;
  }

  get memory() {
    return this.model.recommend(this.nowMs)[0].memory;
  }

  get lowerMib() {
    return this.memory.lower / MIB;
  }
}

describe('the response to an OOM kill', () => {
  it('lets the floor of a kill at no known size run out, whatever the usage', () => {
    const workload = new Workload();
    workload.model = new VpaModel(workload.model.vpa, DEFAULT_SETTINGS);
    const floors = () => workload.model.container('app').oom.floors.map(describeFloor);
    workload.kill(0);
    assert.deepEqual(floors(), ['kept at 100Mi or more after an OOM kill']);
    workload.run(9);
    assert.deepEqual(floors(), []);
  });

  it('lifts target and lower bound at once, from the limit, against a calm week of twenty pods', () => {
    const { lower, target } = new Workload().kill(600, 1000).memory;
    assert.deepEqual([lower, target], [1200 * MIB, 1200 * MIB]);
  });

  it('starts from the request or the peak when there is no limit', () => {
    assert.equal(new Workload().kill(1000).lowerMib, 1200);
    assert.equal(new Workload().run(1, 2000).kill(100).lowerMib, 2400);
  });

  it('does not compound while a container keeps dying at one size', () => {
    assert.equal(new Workload().kill(1000, 1000).kill(1000, 1000).kill(1000, 1000).lowerMib, 1200);
  });

  it('reaches six times the size in four rounds', () => {
    const workload = new Workload();
    const sizes = [600];
    while (sizes.at(-1) < 3600 && sizes.length < 20)
      sizes.push(workload.kill(sizes.at(-1), sizes.at(-1)).lowerMib);
    assert.deepEqual(sizes.map(Math.round), [600, 720, 1244, 2150, 3715]);
  });

  it('takes single steps for kills that are hours apart, as from a leak', () => {
    assert.equal(new Workload().kill(1000, 1000).run(0.25).kill(1200, 1200).lowerMib, 1440);
  });

  it('expires after eight days', () => {
    const workload = new Workload().kill(1000, 1000);
    assert.equal(workload.run(7.9).lowerMib, 1200);
    assert.equal(workload.run(0.2).memory.target, CALM_TARGET);
  });

  it('lasts for as long as a pod uses more than the size that failed', () => {
    const workload = new Workload().kill(1000, 1000);
    assert.equal(workload.run(30, 1100).lowerMib, 1200);
    assert.equal(workload.run(8.1).memory.target, CALM_TARGET);
  });

  it('keeps all that repeated kills have called for, since the spikes that kill fall between samples', () => {
    assert.equal(Math.round(new Workload().kill(600, 600).kill(720, 720).run(40, 800).lowerMib), 1244);
  });

  it('is off with a ratio of 1 and no minimum', () => {
    assert.equal(
      new Workload({ oomBumpRatio: 1, oomMinBumpBytes: 0 }).kill(600, 1000).memory.target,
      CALM_TARGET,
    );
  });

  it('undoes a shrink for eight days, and stays above the size that failed for thirty-two', () => {
    const workload = new Workload().resize(4000).resize(600).kill(600, 600);
    assert.equal(workload.lowerMib, 4000);
    assert.equal(workload.resize(4000).run(8.1).lowerMib, 720);
    assert.equal(workload.run(23).lowerMib, 720);
    assert.equal(workload.run(1).memory.target, CALM_TARGET);
  });

  it('keeps only what a pod needs once an undone shrink has run out', () => {
    const workload = new Workload().resize(4000).resize(600).kill(600, 600).resize(4000);
    assert.equal(workload.run(7.9, 800).lowerMib, 4000);
    assert.equal(workload.run(40, 800).lowerMib, 960);
    assert.equal(workload.run(8.1).memory.target, CALM_TARGET);
  });

  it('follows a hungry pod down, long after the shrink was undone', () => {
    const workload = new Workload().resize(4000).resize(600).kill(600, 600).resize(4000);
    assert.equal(workload.run(9, 3000).run(20, 2000).lowerMib, 2400);
  });

  it('blames a second deep shrink for a day of its own', () => {
    const workload = new Workload().resize(8000).resize(2000);
    workload.nowMs += 23 * HOUR_MS;
    workload.resize(600).nowMs += 2 * HOUR_MS;
    assert.equal(workload.kill(600, 600).lowerMib, 2000);
  });

  it('lets one spike after an undone shrink fade, though the usage stays above the size that failed', () => {
    const workload = new Workload().resize(4000).resize(600).kill(600, 600).resize(4000);
    assert.equal(workload.run(1, 800).run(1, 3000).run(9, 800).lowerMib, 960);
  });

  for (const [nextMib, expectedMib] of [
    [2100, 4000],
    [1900, 4000],
    [4000, 4800],
    [60, 2000],
  ]) {
    it(`answers a kill with ${expectedMib}Mi when a shrink to 2000Mi was followed by ${nextMib}Mi`, () => {
      const workload = new Workload().resize(4000).resize(2000).resize(nextMib).kill(nextMib, nextMib);
      assert.equal(workload.lowerMib, expectedMib);
    });
  }

  it('does not multiply by the ratio of limit to request at every kill', () => {
    const workload = new Workload().kill(250, 2000);
    assert.equal(workload.lowerMib, 2400);
    assert.equal(workload.run(0.25).kill(2400, 19_200).lowerMib, 2880);
    assert.equal(workload.kill(2400, 19_200).lowerMib, 2880);
    assert.match(describeFloor(workload.model.container('app').oom.floors[0]), /18\.\d+Gi|19200Mi/);
  });

  it('does not multiply by it when a cap has held the limit back', () => {
    assert.equal(new Workload().kill(250, 2000).run(0.25).kill(2400, 16_384).lowerMib, 2880);
  });

  it('does not multiply by it after an eviction, which tells of no limit', () => {
    const workload = new Workload().kill(600, 600).run(9);
    const eviction = { timeMs: workload.nowMs, pod: '0', requestBytes: 250 * MIB, usageBytes: 1800 * MIB };
    workload.model.addOom('app', eviction);
    assert.equal(workload.run(0.25).kill(2160, 17_280).lowerMib, 2592);
    assert.equal(workload.kill(2160, 17_280).lowerMib, 2592);
  });

  it('does not multiply by it when a replica from between two raises dies after evictions', () => {
    const workload = new Workload();
    const size = { timeMs: workload.nowMs, requestBytes: 250 * MIB, limitBytes: 2000 * MIB };
    for (const mib of [1800, 1900])
      workload.model.addOom('app', { ...size, pod: `${mib}`, usageBytes: mib * MIB });
    assert.equal(workload.model.recommend(workload.nowMs)[0].memory.lower, 2280 * MIB);
    assert.equal(workload.run(0.25).kill(2160, 17_280).lowerMib, 2592);
  });

  it('starts from a limit that was raised by hand', () => {
    assert.equal(new Workload().kill(600, 600).run(0.25).kill(720, 5000).lowerMib, 6000);
    assert.equal(new Workload().kill(250, 2000).run(0.25).kill(2400, 4000).lowerMib, 4800);
  });

  it('does not take the eviction of a second pod at the old size for a repeat', () => {
    const { model, nowMs } = new Workload();
    for (const mib of [1000, 1250])
      model.addOom('app', { timeMs: nowMs, pod: `${mib}`, requestBytes: 500 * MIB, usageBytes: mib * MIB });
    assert.equal(model.recommend(nowMs)[0].memory.lower, 1500 * MIB);
  });

  it('still blames a shrink after seeing a pod from before it, as after a restart', () => {
    const workload = new Workload().resize(4000).resize(600);
    workload.model.noteMemoryRequest('app', 4000 * MIB, workload.nowMs - HOUR_MS);
    assert.equal(workload.kill(600, 600).lowerMib, 4000);
  });

  it('does not blame a shrink that is more than a day old', () => {
    const workload = new Workload().resize(4000).resize(600);
    workload.nowMs += DAY_MS;
    assert.equal(workload.kill(600, 600).lowerMib, 720);
  });
});
