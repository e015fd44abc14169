import { flag } from '../syntax/index.ts';
import { addressFlag, LEADER_FLAGS, leaseNameFlag, ROLE_FLAGS } from './role.ts';

export const UPDATER_FLAGS = {
  'updater-interval': flag.duration(
    '1m',
    'The time between sweeps of every VPA. Changes are acted on at once',
    { min: 100 },
  ),
  'dry-run': flag.bool(false, 'Say what would be done, in conditions, events and logs, and touch no pod'),
  'min-replicas': flag.int(
    2,
    'The replicas that a workload needs before one is evicted; a VPA may override it',
  ),
  'eviction-tolerance': flag.float(
    0.5,
    "The share of a workload's replicas that may be down at once; one always may",
    { min: 0, max: 1 },
  ),
  'eviction-rate-limit': flag.float(
    -1,
    'Evictions a second, and separately resizes a second; 0 or less is no limit',
  ),
  'eviction-rate-burst': flag.int(1, 'How many may go at once before that rate applies', { min: 0 }),
  'max-pending-replacements': flag.int(
    50,
    'How many evicted pods, in the whole cluster, may await a Ready replacement; 0 is no limit',
    { min: 0 },
  ),
  'pod-update-threshold': flag.float(
    0.1,
    'The smallest relative change worth making to a pod within its bounds',
    { min: 0 },
  ),
  'in-recommendation-bounds-eviction-lifetime-threshold': flag.duration(
    '12h',
    'The age that a pod within its bounds must reach first',
    { min: 0 },
  ),
  'evict-after-oom-threshold': flag.duration(
    '10m',
    'An OOM kill after a shorter run than this makes the pod due at once',
    { min: 0 },
  ),
  'in-place-skip-disruption-budget': flag.bool(
    false,
    'Resizes that restart no container ignore --eviction-tolerance',
  ),
  'require-room': flag.bool(
    true,
    'Evict only if a node has room for the replacement. Turn it off to let another node autoscaler make room',
  ),
  'replacement-timeout': flag.duration(
    '10m',
    'How long a replacement may take to become Ready before its VPA backs off',
    { min: 1000 },
  ),
  'failure-back-off': flag.duration(
    '10m',
    'The pause after an eviction that did not help. It doubles each time, up to a day',
    { min: 1000 },
  ),
  'prove-admission': flag.bool(
    true,
    'Before evicting, prove with a dry run that the API server reaches the webhook',
  ),
  'use-admission-controller-status': flag.bool(
    true,
    "With --prove-admission=false, evict only while admission's Lease is fresh",
  ),
  'admission-controller-status-lease-name': flag.string('vpa-admission-controller', "That Lease's name"),
  'admission-controller-status-lease-namespace': flag.string(
    '',
    "That Lease's namespace; empty is NAMESPACE",
  ),
  'admission-controller-status-lease-timeout': flag.duration('1m', 'The age at which that Lease is stale', {
    min: 1000,
  }),
  address: addressFlag(8943),
  ...LEADER_FLAGS,
  'leader-elect-resource-name': leaseNameFlag('vpa-updater'),
  ...ROLE_FLAGS,
};
