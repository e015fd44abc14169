import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { ADAPTIVE } from '@snug/core/adaptive';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { Subject } from '../tracking/subject.ts';
import { Sampler } from './sampler.ts';

describe('a measured sample', () => {
  it('counts after the clock has been set back', () => {
    const pod = {
      metadata: { namespace: 'shop', name: 'web' },
      spec: { containers: [{ name: 'app' }] },
      status: { phase: 'Running' },
    };
    const subject = new Subject({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS, undefined, 0);
    const observer = { addSample: mock.fn((_, __, name, sample) => subject.model.addSample(name, sample)) };
    const sampler = new Sampler(
      { observer, gates: {}, view: { nodeOf() {} } },
      { intervalMs: 60_000, settings: DEFAULT_SETTINGS },
    );
    const measuredAtMs = Date.now() + 7_200_000;
    subject.model.addSample('app', { pod: 'web', timeMs: measuredAtMs, cpu: 1 });
    const readings = new Map([['shop/web', [{ container: 'app', timeMs: measuredAtMs + 60_000, cpu: 1 }]]]);
    sampler.measure(subject, { pod, measuredAtMs }, readings);
    assert.equal(observer.addSample.mock.calls[0].result, true);
  });

  it("carries the CPU limit that the container runs under, and not a resize's", () => {
    const limited = (cpu) => [{ name: 'app', resources: { limits: { cpu } } }];
    const pod = {
      metadata: { namespace: 'shop', name: 'web' },
      spec: { containers: limited('2') },
      status: { phase: 'Running', containerStatuses: limited('500m') },
    };
    const observer = { addSample: mock.fn() };
    const sampler = new Sampler(
      { observer, gates: {}, view: { nodeOf() {} } },
      { intervalMs: 60_000, settings: DEFAULT_SETTINGS },
    );
    const subject = new Subject({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS, ADAPTIVE, 0);
    sampler.measure(subject, { pod }, new Map([['shop/web', [{ container: 'app', timeMs: 1, cpu: 499 }]]]));
    assert.equal(observer.addSample.mock.calls[0].arguments[3].cpuLimit, 500);
  });
});
