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

/** After kills with a request of 256Mi, unless they name one. The pods are given oldest first, as request and limit. */
function reasonFor(policy, kills, sizes, template) {
  const spec = { resourcePolicy: { containerPolicies: [{ containerName: '*', ...policy }] } };
  const subject = new Subject({ metadata: { name: 'web' }, spec }, DEFAULT_SETTINGS, undefined, NOW_MS);
  subject.containerNames = ['app'];
  subject.target = { metadata: { name: 'web' }, template };
  for (const [index, kill] of [kills].flat().entries())
    subject.model.addOom('app', { timeMs: NOW_MS + index, pod: 'web-0', requestBytes: 256 * MIB, ...kill });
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

  it('blames maxAllowed for a kill at a limit that was scaled up to it', () => {
    const kills = [AT_LIMIT, { requestBytes: 300 * MIB, limitBytes: 600 * MIB }];
    const reason = reasonFor({ maxAllowed: { memory: '300Mi' } }, kills, [['300Mi', '600Mi']]);
    assert.equal(reason, 'MaxAllowedCausesOOM');
  });

  it('asks again after a kill at a size that was doubled by hand', () => {
    const kills = [{ limitBytes: 1024 * MIB }, { requestBytes: 512 * MIB, limitBytes: 2048 * MIB }];
    assert.equal(reasonFor(CPU_ONLY, kills, [['512Mi', '2Gi']]), 'OOMLimitNotManaged');
  });

  it('takes no removed limit for the cure of a later eviction', () => {
    const kills = [AT_LIMIT, { usageBytes: 3000 * MIB }];
    assert.equal(reasonFor(CAPPED, kills, [['256Mi']]), 'MaxAllowedCausesOOM');
  });

  it('goes by the template while there is no pod', () => {
    const limitedTo = (memory) => ({
      spec: { containers: [{ name: 'app', resources: { limits: { memory } } }] },
    });
    assert.deepEqual(
      ['512Mi', '4Gi'].map((limit) => reasonFor(CPU_ONLY, AT_LIMIT, [], limitedTo(limit))),
      ['OOMLimitNotManaged', undefined],
    );
  });

  it('takes no template without a limit for a cure, as a LimitRange may give its pods one', () => {
    const template = { spec: { containers: [{ name: 'app', resources: { requests: { cpu: '1' } } }] } };
    assert.equal(reasonFor(CPU_ONLY, AT_LIMIT, [], template), 'OOMLimitNotManaged');
  });
});
