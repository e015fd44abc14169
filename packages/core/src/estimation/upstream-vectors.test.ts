import assert from 'node:assert/strict';
import { readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { MIB, parseDuration } from '../units/index.ts';
import { DEFAULT_SETTINGS, parseCheckpoint, restoreCheckpoint, saveCheckpoint } from './index.ts';
import { toRecommendation, VpaModel } from './index.ts';
import { NO_OOM_EVIDENCE } from './oom-evidence.ts';

// Generated inputs, with the answers that Kubernetes' Vertical Pod Autoscaler 1.7.1 gave.
const cases = gunzipSync(
  readFileSync(new URL('../../../../test/fixtures/recommender.jsonl.gz', import.meta.url)),
)
  .toString()
  .trim()
  .split('\n')
  .map((line) => JSON.parse(line));

const FLAGS = {
  'oom-bump-up-ratio': (s, value) => (s.oomBumpRatio = value),
  'oom-min-bump-up-bytes': (s, value) => (s.oomMinBumpBytes = value),
  'target-cpu-percentile': (s, value) => (s.cpu.targetPercentile = value),
  'target-memory-percentile': (s, value) => (s.memory.targetPercentile = value),
  'recommendation-margin-fraction': (s, value) => (s.cpu.margin = s.memory.margin = value),
  'pod-recommendation-min-cpu-millicores': (s, value) => (s.cpu.podMinimum = value),
  'pod-recommendation-min-memory-mb': (s, value) => (s.memory.podMinimum = value * MIB),
  'cpu-histogram-decay-half-life': (s, value) => (s.cpu.halfLifeMs = parseDuration(value)),
  'memory-histogram-decay-half-life': (s, value) => (s.memory.halfLifeMs = parseDuration(value)),
  'memory-aggregation-interval': (s, value) => (s.memoryIntervalMs = parseDuration(value)),
  'confidence-interval-cpu': (s, value) => (s.cpu.confidenceIntervalMs = parseDuration(value)),
  'confidence-interval-memory': (s, value) => (s.memory.confidenceIntervalMs = parseDuration(value)),
  'round-cpu-millicores': (s, value) => (s.cpu.roundTo = value),
  'round-memory-bytes': (s, value) => (s.memory.roundTo = value),
};

function emptyModel(flags) {
  const settings = structuredClone(DEFAULT_SETTINGS);
  for (const [name, value] of Object.entries(flags)) FLAGS[name](settings, value);
  return new VpaModel({ metadata: { name: 'web' }, spec: {} }, settings);
}

function fed({ flags, events }) {
  const model = emptyModel(flags);
  for (const [seconds, pod, container, cpu, bytes] of events) {
    if (cpu === 'oom') model.addOom(container, { timeMs: seconds * 1000, pod, requestBytes: bytes });
    else model.addSample(container, { timeMs: seconds * 1000, pod, cpu, memory: bytes });
  }
  return model;
}

describe("upstream's recommendations", () => {
  it('are all there', () => assert.equal(cases.length, 34));

  for (const vector of cases) {
    const nowMs = Math.max(...vector.events.map(([seconds]) => seconds)) * 1000;
    const statusOf = (model) => model.recommend(nowMs).map((estimate) => toRecommendation(estimate));

    describe(vector.name, () => {
      it('comes out exactly, below the OOM floor', () => {
        const model = fed(vector);
        for (const container of model.containers.values()) container.oom = NO_OOM_EVIDENCE;
        assert.deepEqual(statusOf(model), vector.expected);
      });

      it('is only raised by the OOM floor, and only in memory', () => {
        const model = fed(vector);
        const withFloor = model.recommend(nowMs);
        for (const container of model.containers.values()) container.oom = NO_OOM_EVIDENCE;
        const without = model.recommend(nowMs);
        if (!vector.events.some((event) => event[3] === 'oom')) assert.deepEqual(withFloor, without);
        for (const [index, { cpu, memory }] of without.entries()) {
          assert.deepEqual(withFloor[index].cpu, cpu);
          for (const field in memory) assert.ok(withFloor[index].memory[field] >= memory[field], field);
        }
      });

      it('gives the same checkpoint', () => {
        const model = fed(vector);
        for (const [name, expected] of Object.entries(vector.histograms)) {
          const { status } = saveCheckpoint(model, name, nowMs);
          for (const field of ['cpuHistogram', 'memoryHistogram']) {
            assert.ok(Math.abs(status[field].totalWeight / expected[field].totalWeight - 1) < 1e-12, field);
            status[field].totalWeight = expected[field].totalWeight;
          }
          assert.deepEqual({ ...status, lastUpdateTime: null }, expected);
        }
      });

      it("comes out of upstream's checkpoint", () => {
        const model = emptyModel(vector.flags);
        for (const [name, status] of Object.entries(vector.histograms)) {
          restoreCheckpoint(model, name, parseCheckpoint({ metadata: {}, status }), nowMs);
        }
        const expected = structuredClone(vector.expected);
        const restored = statusOf(model);
        // A checkpoint rounds its weights, which can tip a median that lies between two buckets.
        for (const [index, { containerName, lowerBound }] of restored.entries()) {
          for (const resource of ['cpu', 'memory']) {
            const histogram = model.container(containerName).usage[resource];
            const isTied = histogram.percentile(0.4999) !== histogram.percentile(0.5001);
            if (isTied) expected[index].lowerBound[resource] = lowerBound[resource];
          }
        }
        assert.deepEqual(restored, expected);
      });
    });
  }
});
