import assert from 'node:assert/strict';
import { ADMISSION_FLAGS } from '../flags/admission.ts';
import { parseArguments } from '../syntax/parse-arguments.ts';
import { admissionConfig } from './admission-config.ts';

const configOf = (line, isInCluster = false) =>
  admissionConfig(parseArguments(ADMISSION_FLAGS, line.split(' ').filter(Boolean)), isInCluster);

describe("the webhook's flags", () => {
  for (const [line, isInCluster, kind] of [
    ['', true, 'service'],
    ['', false, 'discover'],
    ['--webhook-service=vpa', false, 'service'],
    ['--register-by-url=false', false, 'service'],
    ['--register-webhook=false', false, 'service'],
    ['--webhook-address=https://a', true, 'service'],
    ['--webhook-address=https://a', false, 'url'],
    ['--register-by-url --webhook-address=https://a --webhook-port=1', true, 'url'],
  ]) {
    it(`route by ${kind} ${isInCluster ? 'in' : 'outside'} the cluster, given "${line}"`, () => {
      assert.equal(configOf(line, isInCluster).route.kind, kind);
    });
  }

  it("take those of upstream's manifest", () => {
    const { certificates } = configOf(
      '--v=4 --stderrthreshold=info --reload-cert --tls-cert-file=/certs/tls.crt',
      true,
    );
    assert.deepEqual(certificates, {
      certFile: '/certs/tls.crt',
      keyFile: '/etc/tls-certs/serverKey.pem',
      caFile: '/etc/tls-certs/caCert.pem',
      reloads: true,
    });
  });

  it('refuse a port that is none', () => {
    assert.throws(() => configOf('--webhook-port=https'), /--webhook-port must be a number/);
  });
});
