import assert from 'node:assert/strict';
import { environmentProxy } from './environment-proxy.ts';

describe("the environment's proxy", () => {
  const PROXY = 'http://proxy.test:3128/';

  for (const [server, exceptions, isProxied] of [
    ['https://api.corp.test', '', true],
    ['http://api.corp.test', '', false],
    ['https://localhost:6443', '', false],
    ['https://127.0.0.2:6443', '', false],
    ['https://[::1]:6443', '', false],
    ['https://host.docker.internal:6443', '', false],
    ['https://api.corp.test', '*', false],
    ['https://api.corp.test', 'other.test, CORP.test', false],
    ['https://corp.test', 'corp.test', false],
    ['https://mycorp.test', 'corp.test', true],
    ['https://api.corp.test', '.corp.test', false],
    ['https://api.corp.test', '*.corp.test', false],
    ['https://corp.test', '.corp.test', true],
    ['https://api.corp.test', 'corp.test:443', false],
    ['https://api.corp.test:6443', 'corp.test:443', true],
    ['https://10.1.2.3:6443', '10.1.2.3', false],
    ['https://10.1.2.3:6443', '2.3', true],
    ['https://10.1.2.3:6443', '10.0.0.0/8', false],
    ['https://10.1.2.3:6443', '10.0.0.0/16,10.0.0.0/99,fd00::/8,corp.test/8', true],
    ['https://[fd00::5]:6443', 'fd00::/8', false],
    ['https://[fd00::5]:6443', 'fd00:0::5', false],
    ['https://[fd00::5]:6443', '[fd00::5]:6443', false],
    ['https://[fd00::5]:6443', '[fd00::5]:443', true],
  ] as const) {
    it(`${isProxied ? 'serves' : 'does not serve'} ${server} with NO_PROXY="${exceptions}"`, () => {
      const proxy = environmentProxy(server, { HTTPS_PROXY: PROXY, NO_PROXY: exceptions });
      assert.equal(proxy, isProxied ? PROXY : undefined);
    });
  }

  it('is read in either letter case, and without a scheme', () => {
    const env = { https_proxy: ' proxy.test:3128 ', no_proxy: 'near.test' };
    assert.equal(environmentProxy('https://far.test', env), PROXY);
    assert.equal(environmentProxy('https://near.test', env), undefined);
  });

  it('is refused by name when it is no proxy URL, without showing its password', () => {
    assert.throws(
      () => environmentProxy('https://far.test', { HTTPS_PROXY: 'ftp://me:hunter2@proxy.test' }),
      (error) => error.message.startsWith('HTTPS_PROXY is not') && !error.message.includes('hunter2'),
    );
  });
});
