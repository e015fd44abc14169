import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { DAY_MS, HOUR_MS, MIB } from '@snug/core/units';
import { RECOMMENDER_FLAGS } from '../flags/recommender.ts';
import { parseArguments } from '../syntax/index.ts';
import { recommenderOptionsFrom, storageDoubt } from './recommender-options.ts';

const optionsOf = (line = '') =>
  recommenderOptionsFrom(parseArguments(RECOMMENDER_FLAGS, line.split(/\s+/).filter(Boolean)).flags);

describe("the recommender's flags", () => {
  it("default to the model's own settings", () => assert.deepEqual(optionsOf().settings, DEFAULT_SETTINGS));

  it('get a warning for a storage that is mistyped', () => {
    assert.deepEqual(['', 'checkpoint', ' Prometheus', 'promethus'].filter(storageDoubt), ['promethus']);
  });

  it('each reach their own setting', () => {
    const { settings } = optionsOf(`
      --recommendation-lower-bound-cpu-percentile=0.1 --target-cpu-percentile=0.2 --recommendation-upper-bound-cpu-percentile=0.3
      --recommendation-lower-bound-memory-percentile=0.4 --target-memory-percentile=0.5 --recommendation-upper-bound-memory-percentile=0.6
      --recommendation-margin-fraction=0.7 --pod-recommendation-min-cpu-millicores=8 --pod-recommendation-min-memory-mb=9
      --confidence-interval-cpu=1h --confidence-interval-memory=2h --cpu-histogram-decay-half-life=3h --memory-histogram-decay-half-life=4h
      --memory-aggregation-interval=5h --memory-aggregation-interval-count=6 --oom-bump-up-ratio=7 --oom-min-bump-up-bytes=1.048576e+06
      --round-cpu-millicores=10 --round-memory-bytes=11 --humanize-memory --cpu-integer-post-processor-enabled
      --container-recommendation-max-allowed-cpu=1.5 --container-recommendation-max-allowed-memory=1Mi
      --feature-gates=PerVPAConfig=true --time-scale=12`);
    assert.deepEqual(settings, {
      cpu: {
        lowerPercentile: 0.1,
        targetPercentile: 0.2,
        upperPercentile: 0.3,
        margin: 0.7,
        halfLifeMs: 3 * HOUR_MS,
        confidenceIntervalMs: HOUR_MS,
        podMinimum: 8,
        roundTo: 10,
        maxAllowed: 1500,
      },
      memory: {
        lowerPercentile: 0.4,
        targetPercentile: 0.5,
        upperPercentile: 0.6,
        margin: 0.7,
        halfLifeMs: 4 * HOUR_MS,
        confidenceIntervalMs: 2 * HOUR_MS,
        podMinimum: 9 * MIB,
        roundTo: 11,
        maxAllowed: MIB,
      },
      memoryIntervalMs: 5 * HOUR_MS,
      memoryIntervalCount: 6,
      oomBumpRatio: 7,
      oomMinBumpBytes: MIB,
      humanizeMemory: true,
      integerCpu: true,
      perVpaConfig: true,
      timeScale: 12,
    });
  });

  it("take the rest of upstream's", () => {
    const { prometheus, writerCount } = optionsOf(`
      --recommender-name=a --recommender-interval=30s --storage=Prometheus --checkpoints-gc-interval=1m --checkpoints-timeout=1m
      --min-checkpoints=5 --update-worker-count=3 --memory-saver --prometheus-address=http://127.0.0.1:1 --prometheus-insecure
      --prometheus-query-timeout=1m --prometheus-cadvisor-job-name= --history-length=1w1d --history-resolution=1h
      --history-cpu-metric=c --history-memory-metric=m --container-namespace-label=ns --container-pod-name-label=p
      --container-name-label=n --metric-for-pod-labels=l[8d] --pod-label-prefix=label_ --pod-namespace-label=a --pod-name-label=b
      --username=me --password=secret --use-external-metrics --external-metrics-cpu-metric=c --external-metrics-memory-metric=m`);
    assert.deepEqual(
      [writerCount, prometheus.lengthMs, prometheus.server.basicAuth],
      [3, 8 * DAY_MS, { username: 'me', password: 'secret' }],
    );
    assert.deepEqual(prometheus.schema, {
      cpuMetric: 'c',
      memoryMetric: 'm',
      job: '',
      namespaceLabel: 'ns',
      podLabel: 'p',
      containerLabel: 'n',
    });
    assert.deepEqual(prometheus.podLabels, {
      query: 'l[8d]',
      prefix: 'label_',
      namespaceLabel: 'a',
      podLabel: 'b',
    });
  });

  for (const [line, message] of [
    ['--storage=prometheus --prometheus-bearer-token=t --username=me', /only one of/],
    [
      '--storage=prometheus --prometheus-bearer-token-file=no-such-file',
      /Cannot read --prometheus-bearer-token-file/,
    ],
    ['--use-external-metrics', /needs --external-metrics-cpu-metric/],
    ['--target-cpu-percentile=90', /target-cpu-percentile/],
    ['--cpu-histogram-decay-half-life=0', /half-life/],
    ['--sharding --recommender-name=a/b', /letters, digits and dashes/],
  ]) {
    it(`refuse ${line}`, () => assert.throws(() => optionsOf(line), message));
  }
});
