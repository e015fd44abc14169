import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { MIB } from '@snug/core/units';
import { Subject } from '../tracking/subject.ts';
import { oomCondition } from './oom-condition.ts';

const NOW_MS = Date.UTC(2027, 0, 4);
const REQUESTS_ONLY = { controlledValues: 'RequestsOnly' };
const CPU_ONLY = { controlledResources: ['cpu'] };
const CAPPED = { maxAllowed: { memory: '256Mi' } };
const AT_LIMIT = { limitBytes: 512 * MIB };
const EVICTED = { limitBytes: 512 * MIB, usageBytes: 300 * MIB };

/** After a kill with a request of 256Mi. The pods are given oldest first, as request and limit. */
function reasonFor(policy, kill, sizes) {
  const spec = { resourcePolicy: { containerPolicies: [{ containerName: '*', ...policy }] } };
  const subject = new Subject({ metadata: { name: 'web' }, spec }, DEFAULT_SETTINGS, undefined, NOW_MS);
  subject.containerNames = ['app'];
  subject.model.addOom('app', { timeMs: NOW_MS, pod: 'web-0', requestBytes: 256 * MIB, ...kill });
  for (const [index, [request, limit]] of sizes.entries()) {
    const resources = { requests: { memory: request }, limits: limit && { memory: limit } };
    const metadata = { creationTimestamp: `2027-01-0${index + 1}T00:00:00Z` };
    subject.pods.set(`web-${index}`, {
      pod: { metadata, spec: { containers: [{ name: 'app', resources }] } },
    });
  }
  return oomCondition(subject, NOW_MS)?.reason;
}

describe('OutOfMemory, where a policy is in the way', () => {
  const [KILLED, RAISED] = [
    ['256Mi', '512Mi'],
    ['256Mi', '4Gi'],
  ];
  for (const [name, policy, kill, sizes, reason] of [
    ['asks for a higher limit', REQUESTS_ONLY, AT_LIMIT, [KILLED], 'OOMLimitNotManaged'],
    ['stops asking once the newest pod has one', REQUESTS_ONLY, AT_LIMIT, [KILLED, RAISED], 'RaisedAfterOOM'],
    ['asks again after a rollback', REQUESTS_ONLY, AT_LIMIT, [RAISED, KILLED], 'OOMLimitNotManaged'],
    ['says nothing more of memory that Snug leaves alone', CPU_ONLY, AT_LIMIT, [RAISED], undefined],
    ['takes a removed limit for a higher one', CPU_ONLY, AT_LIMIT, [['256Mi']], undefined],
    ['keeps asking where there never was a limit', CPU_ONLY, {}, [['256Mi']], 'OOMLimitNotManaged'],
    ['takes a higher request there', CPU_ONLY, {}, [['1Gi']], undefined],
    ['blames maxAllowed', CAPPED, AT_LIMIT, [KILLED], 'MaxAllowedCausesOOM'],
    ['stops blaming it after a raised limit', CAPPED, AT_LIMIT, [RAISED], 'RaisedAfterOOM'],
    ['blames it for an eviction below the limit', CAPPED, EVICTED, [KILLED], 'MaxAllowedCausesOOM'],
  ]) {
    it(name, () => assert.equal(reasonFor(policy, kill, sizes), reason));
  }
});
