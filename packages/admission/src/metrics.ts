import {
  CALL_SECONDS_BUCKETS,
  Counter,
  Gauge,
  Histogram,
  STEP_SECONDS_BUCKETS,
} from '@snug/runtime/monitoring';
import type { Registry } from '@snug/runtime/monitoring';

export interface AdmissionMetrics {
  pods: Counter<'applied'>;
  latency: Histogram<'status' | 'resource'>;
  steps: Histogram<'step'>;
  caps: Counter<'reason'>;
  refusedRequests: Counter<'code'>;
  registrationWrites: Counter;
  certificateExpiry: Gauge;
  selfTest: Gauge<'result'>;
}

export function createAdmissionMetrics(registry: Registry): AdmissionMetrics {
  const registers = [registry];
  return {
    pods: new Counter({
      name: 'vpa_admission_controller_admission_pods_total',
      help: 'Pods reviewed, by whether they were patched',
      labelNames: ['applied'],
      registers,
    }),
    latency: new Histogram({
      name: 'vpa_admission_controller_admission_latency_seconds',
      help: 'Time per review, by outcome (applied, skipped, error) and resource (Pod, VPA, unknown)',
      labelNames: ['status', 'resource'],
      buckets: CALL_SECONDS_BUCKETS,
      registers,
    }),
    steps: new Histogram({
      name: 'vpa_admission_controller_execution_latency_seconds',
      help: 'Time per step of a review: read_request, admit, build_response, write_response, total',
      labelNames: ['step'],
      buckets: STEP_SECONDS_BUCKETS,
      registers,
    }),
    caps: new Counter({
      name: 'snug_admission_caps_total',
      help: "Values of new pods that a cap moved away from the recommendation, by the cap's reason",
      labelNames: ['reason'],
      registers,
    }),
    refusedRequests: new Counter({
      name: 'snug_admission_refused_requests_total',
      help: 'Requests that were oversized or no AdmissionReview, by HTTP status',
      labelNames: ['code'],
      registers,
    }),
    registrationWrites: new Counter({
      name: 'snug_admission_registration_writes_total',
      help: 'Times that the registration was created or put right; a steady rise means that something else edits it',
      registers,
    }),
    selfTest: new Gauge({
      name: 'snug_admission_self_test',
      help: 'The latest test of the way from the API server: ok, unreached, unregistered, excluded, unknown or failed',
      labelNames: ['result'],
      registers,
    }),
    certificateExpiry: new Gauge({
      name: 'snug_admission_certificate_expiry_timestamp_seconds',
      help: 'When the serving certificate expires, in Unix time',
      registers,
    }),
  };
}
