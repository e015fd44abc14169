import assert from 'node:assert/strict';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { eventually, FETCH_TOOLS_TIMEOUT_MS, freePort } from '../../support/index.ts';
import { startPrometheus } from '../recommender/stand-ins.ts';
import { ALERTS } from './monitoring.ts';

/** Longer than any rule's range and wait together, but for `SnugNodesDown`, whose situations come last. */
const MINUTES_EACH = 180;
const DAY_SECONDS = 86_400;

const rising = (perMinute) => (minute) => perMinute * minute;
const untilMinute = (last, value) => (minute) => (minute <= last ? value : undefined);
const expiringIn = (days) => (_, atSeconds) => atSeconds + days * DAY_SECONDS;
const LATENCY = 'vpa_admission_controller_admission_latency_seconds';
const LAG = 'nodejs_eventloop_lag_max_seconds{job="vpa-admission-controller"}';
const SELF_TEST_OK = 'snug_admission_self_test{result="ok"}';
const EXPIRY = 'snug_admission_certificate_expiry_timestamp_seconds';
const METRICS_ANSWERED = 'vpa_recommender_metric_server_responses{is_error="false"}';
const METRICS_FAILED = 'vpa_recommender_metric_server_responses{is_error="true"}';
const CALLS_FAILED = 'snug_updater_calls_total{kind="evict",outcome="failed"}';

const NODES_UP = 'up{job="snug-nodes"}';

const ALL_WELL = {
  'snug_redis_up{job="vpa-updater"}': 1,
  'snug_active{job="vpa-recommender"}': 1,
  'snug_ready{job="vpa-recommender"}': 1,
  'snug_active{job="vpa-updater"}': 1,
  'snug_ready{job="vpa-updater"}': 1,
  'up{job="vpa-admission-controller"}': 1,
  'snug_ready{job="vpa-admission-controller"}': 1,
  'snug_updater_vpas{reason="UpToDate"}': 3,
  [`${LATENCY}_bucket{le="1"}`]: rising(10),
  [`${LATENCY}_bucket{le="2"}`]: rising(10),
  [`${LATENCY}_bucket{le="+Inf"}`]: rising(10),
  [METRICS_ANSWERED]: rising(1),
  [CALLS_FAILED]: 0,
  [SELF_TEST_OK]: 1,
  [EXPIRY]: expiringIn(300),
};

const NO_PROOF = { 'snug_updater_vpas{reason="AdmissionUnavailable"}': 1 };
const UNREACHED = { 'snug_admission_self_test{result="unreached",pod="b"}': 1 };

// What differs from a healthy installation, and the alerts that then fire.
const SITUATIONS = [
  ['all is well', {}, []],
  ['Redis is lost', { 'snug_redis_up{job="vpa-updater"}': 0 }, ['SnugRedisUnavailable']],
  ['no recommender leads', { 'snug_active{job="vpa-recommender"}': 0 }, ['SnugRecommenderDown']],
  ['the updater leads but is not ready', { 'snug_ready{job="vpa-updater"}': 0 }, ['SnugUpdaterDown']],
  [
    'the updater left a moment ago',
    { 'snug_active{job="vpa-updater"}': untilMinute(MINUTES_EACH - 10, 1) },
    [],
  ],
  ['the webhook is gone', { 'up{job="vpa-admission-controller"}': 0 }, ['SnugAdmissionDown']],
  ['shards have no owner', { snug_recommender_unowned_shards: 8 }, ['SnugShardsUnowned']],
  ['statuses keep being refused', { snug_recommender_failed_writes_total: rising(1) }, ['SnugWritesFailing']],
  ['a checkpoint stays refused', { snug_recommender_unsaved_vpas: 1 }, ['SnugWritesFailing']],
  ['metrics fail now and then', { [METRICS_FAILED]: rising(1) }, []],
  ['metrics only fail', { [METRICS_FAILED]: rising(1), [METRICS_ANSWERED]: 0 }, ['SnugUsageUnavailable']],
  [
    'a VPA cannot be used',
    { 'vpa_recommender_vpa_objects_count{unsupported_config="true"}': 1 },
    ['SnugVpaUnsupported'],
  ],
  ['a VPA has no room', { 'snug_updater_vpas{reason="NoRoom"}': 1 }, ['SnugUpdatesBlocked']],
  ['a VPA waits its turn', { 'snug_updater_vpas{reason="ToleranceReached"}': 1 }, []],
  ['evictions keep failing', { [CALLS_FAILED]: rising(1) }, ['SnugUpdatesFailing']],
  ['one eviction failed', { [CALLS_FAILED]: (minute) => Number(minute > MINUTES_EACH - 30) }, []],
  ['no self-test gets through', { ...UNREACHED, [SELF_TEST_OK]: undefined }, ['SnugWebhookUnreachable']],
  ["another replica's self-test gets through", UNREACHED, []],
  [
    'only the updater can tell that the webhook is not reached',
    { ...NO_PROOF, [SELF_TEST_OK]: undefined },
    ['SnugUpdatesBlocked', 'SnugWebhookUnreachable'],
  ],
  [
    'both can tell',
    { ...NO_PROOF, ...UNREACHED, [SELF_TEST_OK]: undefined },
    ['SnugUpdatesBlocked', 'SnugWebhookUnreachable'],
  ],
  ['one review in ten is slow', { [`${LATENCY}_bucket{le="1"}`]: rising(9) }, ['SnugAdmissionSlow']],
  ['the webhook keeps waiting for a core', { [LAG]: 2.8 }, ['SnugAdmissionSlow']],
  ['it did once', { [LAG]: (minute) => (minute === MINUTES_EACH - 8 ? 2.8 : 0.5) }, []],
  [
    'reviews of pods fail',
    { [`${LATENCY}_count{status="error",resource="Pod"}`]: rising(1) },
    ['SnugAdmissionFailing'],
  ],
  ['a stranger sends junk', { [`${LATENCY}_count{status="error",resource="unknown"}`]: rising(1) }, []],
  ['the certificate has six days left', { [EXPIRY]: expiringIn(6) }, ['SnugCertificateExpiring']],
  ['no certificate is loaded yet', { [EXPIRY]: 0 }, []],
  [
    'the registration is rewritten every minute',
    { snug_admission_registration_writes_total: rising(1) },
    ['SnugRegistrationContested'],
  ],
  ['node groups are paused', { 'snug_nodes_paused{reason="OtherAutoscalerActive"}': 1 }, ['SnugNodesPaused']],
  ['the provider cannot describe a group', { snug_nodes_provider_problems: 1 }, ['SnugNodesFailing']],
  [
    'the provider fails to add nodes',
    { snug_nodes_provider_problems: 0, snug_nodes_failures_total: rising(1) },
    ['SnugNodesFailing'],
  ],
  [
    'ordered nodes never arrive',
    { snug_nodes_failures_total: (minute) => Math.floor(minute / 45) },
    ['SnugNodesFailing'],
  ],
  [
    'two nodes failed to arrive, once',
    { snug_nodes_failures_total: (minute) => 2 * Number(minute > 130) },
    [],
  ],
  ['nodes are scanned', { [NODES_UP]: 1, snug_nodes_scans_total: rising(6) }, []],
  ['every scan of nodes fails', { [NODES_UP]: 1, snug_nodes_scans_total: 0 }, ['SnugNodesDown']],
  ['the node autoscaler is gone', {}, ['SnugNodesDown']],
];

const firstSeconds = Math.floor(Date.now() / 1000) - SITUATIONS.length * (MINUTES_EACH + 1) * 60;
const secondsAt = (situation, minute) => firstSeconds + (situation * (MINUTES_EACH + 1) + minute) * 60;

/** The situations one after another, a sample a minute, all in one scrape. */
function timeline() {
  return SITUATIONS.flatMap(([, changes], index) =>
    Object.entries(Object.assign({}, ALL_WELL, changes)).flatMap(([series, shape]) =>
      Array.from({ length: MINUTES_EACH + 1 }, (_, minute) => {
        const atSeconds = secondsAt(index, minute);
        const value = typeof shape === 'function' ? shape(minute, atSeconds) : shape;
        return value === undefined ? '' : `${series} ${value} ${atSeconds * 1000}\n`;
      }),
    ),
  ).join('');
}

describe('the alerts, in a real Prometheus', () => {
  let folder, port, prometheus;

  /** Whether the rule has held at every minute of its wait, by the situation's end. */
  async function fires({ expr, for: wait }, situation) {
    const minutes = parseInt(wait) * (wait.endsWith('h') ? 60 : 1);
    const [start, end] = [MINUTES_EACH - minutes, MINUTES_EACH].map((at) => secondsAt(situation, at));
    const range = new URLSearchParams({ query: expr, start, end, step: 60 });
    const { data } = await (await fetch(`http://127.0.0.1:${port}/api/v1/query_range?${range}`)).json();
    return data.result.some(({ values }) => values.length > minutes);
  }

  before(async function () {
    this.timeout(FETCH_TOOLS_TIMEOUT_MS);
    [folder, port] = [mkdtempSync(join(tmpdir(), 'snug-alerts-')), await freePort()];
    prometheus = await startPrometheus(folder, port, timeline());
    await eventually(() => fires({ expr: 'snug_redis_up', for: '1h' }, SITUATIONS.length - 1));
  });
  after(async () => {
    await prometheus?.close();
    rmSync(folder, { recursive: true, force: true });
  });

  for (const [index, [what, , expected]] of SITUATIONS.entries()) {
    it(`raise ${expected.join(' and ') || 'nothing'} when ${what}`, async () => {
      const firing = await Promise.all(ALERTS.map((rule) => fires(rule, index)));
      const names: string[] = ALERTS.filter((_, at) => firing[at]).map(({ alert }) => alert);
      assert.deepEqual(names.sort(), expected);
    });
  }

  it('each have a situation above', () => {
    const raised = SITUATIONS.flatMap(([, , expected]) => expected);
    assert.deepEqual(new Set(raised), new Set(ALERTS.map(({ alert }) => alert)));
  });
});
