import assert from 'node:assert/strict';
import fc from 'fast-check';
import {
  DEFAULT_SETTINGS,
  explainCheckpoint,
  parseCheckpoint,
  restoreCheckpoint,
  saveCheckpoint,
  VpaModel,
} from '../estimation/index.ts';
import { DAY_MS, MIB, MINUTE_MS } from '../units/index.ts';
import { ADAPTIVE, STRATEGIES, strategyFor, strategyProblems } from './index.ts';
import { addToSlot, isFull, openSlot } from './slot.ts';

const START_MS = Date.UTC(2027, 0, 4);
const GIB = 1024 * MIB;
const vpaWith = (annotations = {}, mode = 'InPlaceOrRecreate', policy?) => ({
  metadata: { name: 'web', annotations },
  spec: { updatePolicy: { updateMode: mode }, resourcePolicy: { containerPolicies: policy ? [policy] : [] } },
});
const requiring = (resources, changeRequirement) => ({
  ...vpaWith(),
  spec: {
    updatePolicy: {
      updateMode: 'InPlaceOrRecreate',
      evictionRequirements: [{ resources, changeRequirement }],
    },
  },
});
const newModel = (vpa = vpaWith(), timeScale = 1) =>
  new VpaModel(vpa, { ...DEFAULT_SETTINGS, timeScale }, ADAPTIVE);

/** Repeatable noise between -1 and 1. */
const noise = (hour) => (Math.sin(hour * 12.9898) * 43758.5453) % 1;
const flat = (hour) => ({ cpu: 1000 + 20 * noise(hour), memory: GIB });
const officeHours = (hour) => ({
  cpu: (hour % 24 >= 9 && hour % 24 < 13 ? 2000 : 400) * (1 + 0.03 * noise(hour)),
  memory: GIB,
});

/** Feeds `usageAt(hour, replica)`, and returns the targets after each sample. */
function feed(model, usageAt, { fromDay = 0, days, minutes = 5, replicas = 1 }) {
  const targets = [];
  for (let minute = fromDay * 1440; minute < (fromDay + days) * 1440; minute += minutes) {
    const timeMs = START_MS + (minute * MINUTE_MS) / model.settings.timeScale;
    for (let replica = 0; replica < replicas; replica++) {
      const { cpu, memory } = usageAt(minute / 60, replica);
      model.addSample('app', {
        timeMs,
        pod: `p${replica}`,
        minutes,
        cpu: Math.ceil(cpu),
        memory: Math.ceil(memory),
      });
    }
    const [{ cpu, memory }] = model.recommend(timeMs);
    targets.push({ hour: minute / 60, cpu: cpu.target, memory: memory.target });
  }
  return targets;
}
const at = (targets, hour) => targets.findLast((target) => target.hour < hour);
const moves = (targets) =>
  targets.filter(
    ({ cpu, memory }, index) =>
      index > 0 && (cpu !== targets[index - 1].cpu || memory !== targets[index - 1].memory),
  );
const assertBetween = (value, least, most) =>
  assert.ok(value >= least && value <= most, `${value} is not within ${least} and ${most}`);

function explained(model, day) {
  const nowMs = START_MS + day * DAY_MS;
  const checkpoint = { ...saveCheckpoint(model, 'app', nowMs), spec: { containerName: 'app' } };
  const { resources } = explainCheckpoint(model.vpa, checkpoint, nowMs, STRATEGIES);
  return resources.map(({ steps, result }) => ({
    ...result,
    text: steps.find(({ kind }) => kind === 'strategy').text,
  }));
}

describe('the adaptive strategy', () => {
  it('leaves the first day to classic, and says so', () => {
    const model = newModel();
    const classic = new VpaModel(vpaWith(), DEFAULT_SETTINGS);
    assert.deepEqual(feed(model, officeHours, { days: 0.5 }), feed(classic, officeHours, { days: 0.5 }));
    assert.match(explained(model, 0.5)[0].text, /still learning, with 12h of 1d seen/);
  });

  it('fits a steady workload closely, and then stays', () => {
    const targets = feed(newModel(), flat, { days: 6 });
    assertBetween(targets.at(-1).cpu, 1020, 1100);
    assertBetween(targets.at(-1).memory / GIB, 1.08, 1.12);
    assert.deepEqual(
      moves(targets).filter(({ hour }) => hour > 48),
      [],
    );
  });

  for (const [name, timeScale, options] of [
    ['five-minute samples', 1, {}],
    ['one-minute samples of three replicas', 1, { minutes: 1, replicas: 3 }],
    ['hourly samples', 1, { minutes: 60 }],
    ['a sample a second at time scale 1440', 1440, { minutes: 24, replicas: 2 }],
  ] as const) {
    it(`grows ahead of a daily peak and shrinks after it, on ${name}`, () => {
      const targets = feed(newModel(vpaWith(), timeScale), officeHours, { days: 5, ...options });
      assertBetween(at(targets, 4 * 24 + 6).cpu, 400, 520);
      assertBetween(at(targets, 4 * 24 + 9).cpu, 2000, 2600);
      assertBetween(at(targets, 4 * 24 + 17).cpu, 400, 520);
    });
  }

  for (const [name, timeScale] of [
    ['in real time', 1],
    ['at time scale 1440', 1440],
  ] as const) {
    it(`stays ahead of a deep daily wave that spends its budget, ${name}`, () => {
      const wave = (hour) => ({ cpu: 300 + 180 * Math.sin((hour * Math.PI) / 12), memory: GIB });
      const lastWeek = feed(newModel(vpaWith(), timeScale), wave, { days: 14 }).slice(7 * 288);
      const short = lastWeek.filter(({ hour, cpu }) => wave(hour + 1 / 12).cpu > cpu);
      assertBetween(short.length / lastWeek.length, 0, 0.02);
      assertBetween(lastWeek.reduce((sum, { cpu }) => sum + cpu, 0) / lastWeek.length, 300, 370);
    });
  }

  it('does not shrink between hourly bursts when it has no change left to grow back', () => {
    const hourly = (hour) => ({
      cpu: ((hour + 0.01) % 1 < 0.16 ? 2000 : 100) * (1 + 0.05 * noise(hour)),
      memory: GIB,
    });
    const model = newModel();
    const lastDays = feed(model, hourly, { days: 10 }).slice(5 * 288);
    assertBetween(Math.min(...lastDays.map(({ cpu }) => cpu)), 1800, 2600);
    feed(model, hourly, { fromDay: 10, days: 0.02 });
    assert.match(explained(model, 10.02)[0].text, /With few changes left, the coming hours call for 2/);
  });

  it('says which model leads, and explains the very target that it gave', () => {
    const model = newModel();
    const last = feed(model, officeHours, { days: 4 }).at(-1);
    const [cpu, memory] = explained(model, 4);
    assert.match(cpu.text, /^adaptive: model daily-peak leads on its cost .*steady \+\d+%/);
    assert.match(memory.text, /usage lies around 1Gi/);
    assert.deepEqual([cpu.target, memory.target], [last.cpu, last.memory]);
  });

  it('meets a load that it has never seen within half an hour', () => {
    const targets = feed(newModel(), (hour) => (hour < 80 ? flat(hour) : { cpu: 8000, memory: GIB }), {
      days: 4,
    });
    assertBetween(at(targets, 80.5).cpu, 8000, 11_000);
  });

  it('answers the first sample of a busy spell, once it has learnt that spells last', () => {
    // Spells begin at another time each day.
    const usageAt = (hour) => ({ cpu: (hour + 0.01) % 17 < 3 ? 8000 : 50, memory: GIB });
    const targets = feed(newModel(), usageAt, { days: 6 });
    assertBetween(at(targets, 8 * 17 - 0.01).cpu, 50, 500);
    assertBetween(at(targets, 8 * 17 + 0.01).cpu, 8000, 12_000);
  });

  it('gives memory peaks that vary more room than peaks that repeat', () => {
    const requestFor = (peaks) => {
      const usageAt = (hour) => ({
        cpu: 100,
        memory: hour % 24 === 12 ? peaks[Math.floor(hour / 24)] * GIB : GIB,
      });
      return feed(newModel(), usageAt, { days: 6 }).at(-1).memory / GIB;
    };
    const repeating = requestFor([3, 3, 3, 3, 3, 3]);
    assertBetween(repeating, 3.1, 3.6);
    assert.ok(requestFor([2.7, 1.2, 2.7, 1.2, 2.7, 3]) > repeating);
  });

  it('keeps room for a single spike where memory is restless, and not where it is calm', () => {
    const requestFor = (jitter) => {
      const usageAt = (hour) => ({ cpu: 100, memory: GIB * (hour === 30 ? 2 : 1 + jitter * noise(hour)) });
      return feed(newModel(), usageAt, { days: 8 }).at(-1).memory / GIB;
    };
    assertBetween(requestFor(0.05), 2, 2.4);
    assertBetween(requestFor(0.001), 1.06, 1.6);
  });

  for (const [what, isBusy] of [
    ['all week', (hour) => hour % 168 < 120],
    ['in office hours', (hour) => hour % 168 < 120 && hour % 24 >= 9 && hour % 24 < 17],
    ['on Mondays, Wednesdays and Fridays', (hour) => [2, 50, 98].includes(Math.floor(hour % 168))],
    ['four days a week', (hour) => (hour + 7) % 168 < 96],
  ]) {
    it(`keeps room over the weekend for memory that is high ${what}`, () => {
      const memoryAt = (hour) => GIB * (isBusy(hour) ? 2 : 0.8) * (1 + 0.01 * noise(hour));
      const targets = feed(newModel(), (hour) => ({ cpu: 100, memory: memoryAt(hour) }), { days: 16 });
      assert.deepEqual(
        targets.filter(({ hour, memory }) => hour > 52 && memory < memoryAt(hour + 1 / 12)),
        [],
      );
    });
  }

  it('learns a job that runs every fourth day from two runs, and gives it no more than it needs', () => {
    const memoryAt = (hour) => GIB * (Math.floor(hour % 96) === 30 ? 4 : 1) * (1 + 0.01 * noise(hour));
    const targets = feed(newModel(), (hour) => ({ cpu: 100, memory: memoryAt(hour) }), { days: 18 });
    for (const hour of [222, 318, 414]) assertBetween(at(targets, hour).memory / GIB, 4.05, 4.6);
  });

  it('takes the peak of a start-up for no level', () => {
    const targets = feed(newModel(), (hour) => ({ cpu: 100, memory: hour < 0.15 ? 4 * GIB : GIB }), {
      days: 3,
    });
    assertBetween(targets.at(-1).memory / GIB, 1.05, 1.2);
  });

  it('gives memory back within five days of a lasting drop, and says why it waits', () => {
    const model = newModel();
    const usageAt = (hour) => ({ cpu: 100, memory: hour < 96 ? 2 * GIB : GIB });
    feed(model, usageAt, { days: 6 });
    assert.match(explained(model, 6)[1].text, /may go back to the 2Gi of recent days/);
    assertBetween(feed(model, usageAt, { fromDay: 6, days: 3 }).at(-1).memory / GIB, 1.05, 1.2);
  });

  it('stays ahead of memory that climbs by a tenth with each sample', () => {
    const usageAt = (hour) => ({ cpu: 100, memory: GIB * 1.1 ** Math.min(6, Math.max(0, (hour - 60) * 12)) });
    const targets = feed(newModel(), usageAt, { days: 3 });
    for (const { hour, memory } of targets.filter((target) => target.hour > 60))
      assert.ok(memory >= usageAt(hour + 1 / 12).memory, `at hour ${hour}`);
  });

  it('raises memory when CPU has spent every change', () => {
    const context = {
      vpa: vpaWith(),
      mode: 'InPlace',
      least: 1,
      most: Infinity,
      nowMs: START_MS + 2 * DAY_MS,
    };
    const model = newModel();
    feed(model, flat, { days: 2 });
    const saved = model.container('app').strategy.state.save();
    const state = ADAPTIVE.create({ ...saved, changes: { spent: 12, changedAtMs: context.nowMs - 1 } });
    state.addSample({ timeMs: context.nowMs, cpu: 8000, memory: 2 * GIB, minutes: 5 });
    assert.equal(state.estimate('cpu', context).target, saved.cpu.request);
    assert.ok(state.estimate('memory', context).target > 2 * GIB);
  });

  it('keeps ahead of a long climb of memory, which outlasts the budget', () => {
    const memoryAt = (hour) => GIB * (1 + 2 * Math.min(1, Math.max(0, hour - 62)));
    const targets = feed(newModel(), (hour) => ({ ...officeHours(hour), memory: memoryAt(hour) }), {
      days: 3,
      minutes: 1,
    });
    assert.deepEqual(
      targets.filter(({ hour, memory }) => memory < memoryAt(hour + 1 / 60)),
      [],
    );
  });

  it("takes no pod's start-up for the load", () => {
    const model = newModel();
    feed(model, flat, { days: 2 });
    const before = model.recommend(START_MS + 2 * DAY_MS)[0].cpu.target;
    for (let minute = 0; minute < 60; minute++) {
      const timeMs = START_MS + 2 * DAY_MS + minute * MINUTE_MS;
      model.addSample('app', { timeMs, pod: 'p0', cpu: 1000, memory: GIB });
      model.addSample('app', { timeMs, pod: `new-${minute}`, cpu: 4000, memory: GIB, isStartingUp: true });
      assert.equal(model.recommend(timeMs)[0].cpu.target, before);
    }
  });

  it("leaves a CronJob's CPU to classic, since a run starts at the size that the last one ended with", () => {
    const vpa = vpaWith();
    vpa.spec.targetRef = { kind: 'CronJob', name: 'web' };
    const [own, classic] = [newModel(vpa), new VpaModel(vpa, DEFAULT_SETTINGS)].map((model) =>
      feed(model, officeHours, { days: 2 }).map(({ cpu }) => cpu),
    );
    assert.deepEqual(own, classic);
  });

  for (const [when, vpa] of [
    ['under a change window', vpaWith({ 'snug.vpa/change-window': 'Mon-Fri 22:00-06:00' })],
    ['in mode Initial', vpaWith({}, 'Initial')],
    ['where evictionRequirements allow only cuts', requiring(['cpu', 'memory'], 'TargetLowerThanRequests')],
  ]) {
    it(`leaves both resources to classic ${when}, where a pod cannot grow in time`, () => {
      const [own, classic] = [newModel(vpa), new VpaModel(vpa, DEFAULT_SETTINGS)].map((model) =>
        feed(model, officeHours, { days: 2 }).map(({ cpu, memory }) => [cpu, memory]),
      );
      assert.deepEqual(own, classic);
    });
  }

  it('sizes only the resource whose growth meets the evictionRequirements', () => {
    const model = newModel(requiring(['memory'], 'TargetHigherThanRequests'));
    feed(model, flat, { days: 2 });
    assert.deepEqual(
      explained(model, 2).map(({ text }) => text.includes('evictionRequirements')),
      [true, false],
    );
  });

  it('keeps room for the weekdays that only classic has seen, when it is chosen on a Saturday', () => {
    const week = (hour) => ({ cpu: 1000, memory: (hour % 168 < 120 ? 4 : 1) * GIB });
    const model = new VpaModel(vpaWith(), DEFAULT_SETTINGS);
    feed(model, week, { days: 5 });
    model.configure(vpaWith(), ADAPTIVE);
    const targets = feed(model, week, { fromDay: 5, days: 6 });
    assert.ok(targets.every(({ memory }) => memory > 4 * GIB));
    assert.doesNotMatch(explained(model, 11)[1].text, /still learning/);
  });

  it('does not hand memory back to classic after a stop, whatever the number of replicas', () => {
    const model = newModel();
    feed(model, flat, { days: 1.25, replicas: 3 });
    feed(model, flat, { fromDay: 4, days: 0.25, replicas: 3 });
    assert.doesNotMatch(explained(model, 4.25)[1].text, /still learning/);
  });

  it('does not go back to a stored state that comes hours late', () => {
    const [past, live] = [newModel(), newModel()];
    feed(past, flat, { days: 6 });
    feed(live, () => ({ cpu: 1000, memory: 2 * GIB }), { fromDay: 6, days: 0.25 });
    const nowMs = START_MS + 6.25 * DAY_MS;
    restoreCheckpoint(live, 'app', parseCheckpoint(saveCheckpoint(past, 'app', nowMs)), nowMs);
    assert.ok(live.recommend(nowMs)[0].memory.target > 2 * GIB);
  });

  it('keeps the samples of one moment in one slot, however long the step', () => {
    const slot = openSlot(0);
    addToSlot(slot, { timeMs: 3_600_000, pod: 'web-1', cpu: 1, minutes: 60 });
    assert.deepEqual(
      [0, 5000, 3_600_000].map((laterMs) => isFull(slot, 3_600_000 + laterMs)),
      [false, false, true],
    );
  });

  it('learns from a history of samples that are 30 s apart, without being asked in between', () => {
    const vpa = vpaWith();
    const [own, classic] = [newModel(vpa), new VpaModel(vpa, DEFAULT_SETTINGS)].map((model) => {
      for (let timeMs = START_MS; timeMs < START_MS + 2 * DAY_MS; timeMs += 30_000)
        model.addSample('app', { timeMs, pod: 'web-1', cpu: 1000, memory: GIB, minutes: 0.5 });
      return model.recommend(START_MS + 2 * DAY_MS)[0].cpu.target;
    });
    assert.ok(own < classic, `${own} against ${classic}`);
  });

  for (const [cap, cpu, memory] of [
    ['maxAllowed', 300, GIB / 2],
    ['minAllowed', 4000, 8 * GIB],
  ]) {
    it(`does not let ${cap} hide the need`, () => {
      const vpa = vpaWith({}, 'InPlace', {
        containerName: '*',
        [cap]: { cpu: `${cpu}m`, memory: `${memory}` },
      });
      const [own, classic] = [newModel(vpa), new VpaModel(vpa, DEFAULT_SETTINGS)].map((model) => {
        feed(model, flat, { days: 2 });
        return model.recommend(START_MS + 2 * DAY_MS)[0];
      });
      assert.deepEqual(
        [own.cpu.target, own.memory.target, own.cpu.uncappedTarget, own.memory.uncappedTarget],
        [cpu, memory, classic.cpu.uncappedTarget, classic.memory.uncappedTarget],
      );
    });
  }

  it('raises memory with the first high sample, and never goes below what is in use', () => {
    const usageAt = (hour) => ({ cpu: 100, memory: hour < 200.01 ? GIB : 3 * GIB });
    const targets = feed(newModel(), usageAt, { days: 12, minutes: 2 });
    for (const { hour, memory } of targets) assertBetween(memory / usageAt(hour).memory, 1.03, 1.25);
  });

  it('forgets a memory peak after fifteen days', () => {
    const targets = feed(newModel(), (hour) => ({ cpu: 100, memory: hour === 30 ? 4 * GIB : GIB }), {
      days: 17,
    });
    assert.ok(at(targets, 2.5 * 24).memory > 4 * GIB);
    assert.ok(at(targets, 5 * 24).memory > 1.5 * GIB);
    assertBetween(targets.at(-1).memory / GIB, 1.06, 1.2);
  });

  it('covers the busiest of a few replicas', () => {
    const usageAt = (_, replica) =>
      replica === 2 ? { cpu: 900, memory: 2 * GIB } : { cpu: 100, memory: GIB };
    const last = feed(newModel(), usageAt, { days: 2, replicas: 3 }).at(-1);
    assertBetween(last.cpu, 900, 1000);
    assertBetween(last.memory / GIB, 2.1, 2.3);
  });

  it('gives twenty replicas no CPU for one that is busy', () => {
    const usageAt = (_, replica) => ({ cpu: replica === 2 ? 2000 : 100, memory: GIB });
    assertBetween(feed(newModel(), usageAt, { days: 2, replicas: 20 }).at(-1).cpu, 100, 120);
  });

  it('keeps the CPU of a surge when resizes start to cost, until classic covers the usage', () => {
    const model = newModel();
    const at = (cpu) => () => ({ cpu, memory: GIB });
    feed(model, at(300), { days: 3 });
    const surged = feed(model, at(4000), { fromDay: 3, days: 1 / 48 }).at(-1).cpu;
    model.container('app').restartsOnResize = true;
    assert.ok(surged >= 4000);
    const held = feed(model, at(4000), { fromDay: 3 + 1 / 48, days: 1 / 48 });
    assert.deepEqual(new Set(held.map(({ cpu }) => cpu)), new Set([surged]));
    assert.equal(feed(model, at(300), { fromDay: 3 + 1 / 24, days: 1 / 4 }).at(-1).cpu, 350);
  });

  it('keeps none for short spikes, which classic passes over', () => {
    const model = newModel();
    const spiky = (hour) => ({ cpu: Math.round(hour * 60) % 15 === 0 ? 2000 : 300, memory: GIB });
    assert.ok(feed(model, spiky, { days: 2, minutes: 1 }).at(-1).cpu > 2000);
    model.container('app').restartsOnResize = true;
    assert.equal(feed(model, spiky, { fromDay: 2, days: 1 / 48, minutes: 1 }).at(-1).cpu, 350);
  });

  it('keeps it for half a day at most, where some replica spikes in every slot and memory keeps growing', () => {
    const model = newModel();
    const inTurn = (hour, replica) => ({
      cpu: Math.round(hour * 60) % 15 === 5 * replica ? 700 : 300,
      memory: Math.round(GIB * (1 + hour / 24)),
    });
    const each = { minutes: 1, replicas: 3 };
    feed(model, inTurn, { ...each, days: 3 });
    feed(model, () => ({ cpu: 4000, memory: GIB }), { ...each, fromDay: 3, days: 1 / 48 });
    model.container('app').restartsOnResize = true;
    const after = feed(model, inTurn, { ...each, fromDay: 3 + 1 / 48, days: 1 / 2 });
    assert.deepEqual([after[60].cpu > 4000, after.at(-1).cpu], [true, 350]);
  });

  it('holds still just under a limit that equals the request', () => {
    const model = newModel();
    const targets = [2000];
    for (let minute = 0; minute < 4 * 1440; minute += 5) {
      const timeMs = START_MS + minute * MINUTE_MS;
      model.addSample('app', { timeMs, pod: 'p0', minutes: 5, cpu: 1000, cpuLimit: targets.at(-1) });
      targets.push(model.recommend(timeMs)[0].cpu.target);
    }
    assert.equal(new Set(targets.slice(2 * 288)).size, 1);
  });

  it('climbs out from under a limit that equals the request', () => {
    const model = newModel();
    let [cpuLimit, wanted, throttled] = [1000, 0, 0];
    for (let minute = 0; minute < 6 * 1440; minute++) {
      const [timeMs, hour] = [START_MS + minute * MINUTE_MS, (minute % 1440) / 60];
      const demand = 100 + 900 * Math.max(0, Math.min(1, (hour - 7) / 2, (20 - hour) / 2));
      const cpu = Math.ceil(Math.min(demand, cpuLimit));
      model.addSample('app', { timeMs, pod: 'p0', cpu, cpuLimit, memory: GIB });
      if (minute < 1440) continue;
      cpuLimit = model.recommend(timeMs)[0].cpu.target;
      wanted += demand;
      throttled += Math.max(0, demand - cpu);
    }
    assert.ok(throttled / wanted < 0.03, `${throttled / wanted} of the demand was throttled`);
  });

  it('answers an OOM kill at once, and holds the answer', () => {
    const model = newModel();
    feed(model, flat, { days: 3 });
    const timeMs = START_MS + 3 * DAY_MS;
    model.addOom('app', { timeMs, pod: 'p0', requestBytes: 1.1 * GIB, limitBytes: 2 * GIB });
    assert.ok(model.recommend(timeMs)[0].memory.lower >= Math.floor(2.4 * GIB));
    assert.ok(
      feed(model, flat, { fromDay: 3, days: 3 }).every(({ memory }) => memory >= Math.floor(2.4 * GIB)),
    );
  });

  it('leaves CPU to classic where a change is an eviction', () => {
    const vpa = vpaWith({}, 'Recreate');
    const cpuOf = (model) => feed(model, officeHours, { days: 3 }).map(({ cpu }) => cpu);
    const model = newModel(vpa);
    assert.deepEqual(cpuOf(model), cpuOf(new VpaModel(vpa, DEFAULT_SETTINGS)));
    assert.match(explained(model, 3)[0].text, /classic leads/);
  });

  it('spends no change on sizes that a cap hides', () => {
    const model = newModel(vpaWith({}, 'InPlace', { containerName: '*', minAllowed: { cpu: '3' } }));
    feed(model, officeHours, { days: 4 });
    assert.match(explained(model, 4)[0].text, /Holding 3 .*\(12 of 12 changes left/);
  });

  it('reserves more the further it leans to safety', () => {
    const noisy = (hour) => ({
      cpu: 1000 * Math.exp(0.3 * noise(hour) + 0.5 * noise(hour + 0.01) ** 9),
      memory: GIB * (1 + 0.1 * noise(hour)),
    });
    const [savings, balanced, safety] = ['savings', 'balanced', 'safety'].map((lean) =>
      feed(newModel(vpaWith({ 'snug.vpa/lean': lean })), noisy, { days: 3 }).slice(288),
    );
    for (const resource of ['cpu', 'memory']) {
      const sum = (targets) => targets.reduce((total, target) => total + target[resource], 0);
      assert.ok(
        sum(savings) < sum(balanced) && sum(balanced) < sum(safety),
        `${resource}: ${[savings, balanced, safety].map(sum).join(', ')}`,
      );
    }
  });

  it('keeps to its budget of changes, but for memory that has used up its margin', () => {
    const level = fc.record({ cpu: fc.nat(16_000), memory: fc.nat(2 ** 34) });
    const property = fc.property(fc.array(level, { minLength: 40, maxLength: 80 }), (levels) => {
      const targets = feed(newModel(), (hour) => levels[Math.floor(hour) % levels.length], { days: 4 });
      assert.ok(targets.every(({ cpu, memory }) => cpu >= 25 && memory >= 250 * MIB));
      const isUrgent = (hour) =>
        1.05 * levels[Math.floor(hour) % levels.length].memory > at(targets, hour).memory;
      const hours = moves(targets).flatMap(({ hour }) => (hour > 24 && !isUrgent(hour) ? [hour] : []));
      assert.ok(hours.length > 12);
      for (const [first, from] of hours.entries()) {
        for (const [more, until] of hours.slice(first).entries())
          assert.ok(more + 1 <= 13 + (10 * (until - from)) / 24 + 1e-6, `from hour ${from} to ${until}`);
      }
    });
    fc.assert(property, { seed: 7, numRuns: 10 });
  });
});

describe("the adaptive strategy's state", () => {
  it('carries on after a restart as if there had been none', () => {
    const [model, restarted] = [newModel(), newModel()];
    feed(model, officeHours, { days: 3.25 });
    const nowMs = START_MS + 3.25 * DAY_MS;
    restoreCheckpoint(restarted, 'app', parseCheckpoint(saveCheckpoint(model, 'app', nowMs)), nowMs);
    const rest = { fromDay: 3.25, days: 2 };
    assert.deepEqual(feed(restarted, officeHours, rest), feed(model, officeHours, rest));
  });

  const savedAfter = (days, replicas = 1) => {
    const model = newModel();
    feed(model, (hour) => ({ cpu: 1000 * Math.exp(3 * noise(hour)), memory: GIB * (2 + noise(hour)) }), {
      days,
      replicas,
    });
    return model.container('app').strategy.state.save();
  };

  it("loads whole without memory's latest usage and jitter", () => {
    const state = savedAfter(2);
    const expected = { ...state, memoryHistory: { ...state.memoryHistory, latest: 0, jitter: 0 } };
    delete state.memoryHistory.latest;
    delete state.memoryHistory.jitter;
    assert.deepEqual(ADAPTIVE.create(state).save(), expected);
  });

  it('stays under 10 kB', () => {
    assert.ok(JSON.stringify(savedAfter(20, 3)).length < 10_000);
  });

  for (const [name, damage] of Object.entries({
    'another version': (state) => (state.version = 2),
    'a missing part': (state) => delete state.memoryHistory,
    'a list of another length': (state) => state.ensemble.models.pop(),
    'text for a number': (state) => (state.cpu.request = '1'),
    'a leader that does not exist': (state) => (state.ensemble.leader = 9),
    'a forecast of nothing': (state) => (state.ensemble.models[0].forecast = 0),
  })) {
    it(`starts afresh from ${name}`, () => {
      const state = savedAfter(0.1);
      assert.deepEqual(ADAPTIVE.create(state).save(), state);
      damage(state);
      assert.deepEqual(ADAPTIVE.create(state).save(), ADAPTIVE.create().save());
    });
  }

  for (const hours of [8, 950]) {
    it(`follows the load after the clock has gone back by ${hours} hours`, () => {
      const model = newModel();
      feed(model, flat, { days: 2 });
      feed(model, flat, { fromDay: 2 + hours / 24, days: 7 / 1440, minutes: 1 });
      model.forgetPod('p0');
      const busy = feed(model, () => ({ cpu: 3000, memory: GIB }), { fromDay: 2, days: 1 / 24, minutes: 1 });
      assert.ok(busy.at(-1).cpu >= 3000, `${busy.at(-1).cpu}m`);
    });
  }
});

describe('choosing a strategy', () => {
  for (const [annotation, flag, expected] of [
    [undefined, 'classic', undefined],
    [undefined, 'adaptive', ADAPTIVE],
    [' Adaptive ', 'classic', ADAPTIVE],
    ['classic', 'adaptive', undefined],
    ['adaptve', 'classic', undefined],
  ] as const) {
    it(`takes ${expected?.name ?? 'classic'} for the annotation ${annotation} and the flag ${flag}`, () => {
      assert.equal(strategyFor(vpaWith({ 'snug.vpa/strategy': annotation }), flag), expected);
    });
  }

  it('names a value that it cannot read', () => {
    assert.deepEqual(
      strategyProblems(vpaWith({ 'snug.vpa/strategy': 'ADAPTIVE', 'snug.vpa/lean': 'safe' })),
      ['snug.vpa/lean is "safe": write one of savings, balanced, safety.'],
    );
  });
});
