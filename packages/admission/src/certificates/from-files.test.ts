import assert from 'node:assert/strict';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { followCertificateFiles } from './from-files.ts';
import { renewed } from './renewal.ts';

describe('certificate files', () => {
  let folder, keyring;
  before(async () => {
    const empty = { 'tls.crt': '', 'tls.key': '', 'ca.crt': '', 'ca.key': '' };
    keyring = await renewed(empty, { hosts: ['127.0.0.1'], lifetimeMs: 60_000, nowMs: Date.now() });
  });
  beforeEach(() => (folder = mkdtempSync(join(tmpdir(), 'snug-certificates-'))));
  afterEach(() => rmSync(folder, { recursive: true }));

  async function load(changes, respell = (text) => text) {
    for (const [name, text] of Object.entries({ ...keyring, ...changes })) {
      if (text !== undefined) writeFileSync(join(folder, name), respell(text));
    }
    const [certFile, keyFile, caFile] = ['tls.crt', 'tls.key', 'ca.crt'].map((name) => join(folder, name));
    let loaded;
    await followCertificateFiles(
      { certFile, keyFile, caFile },
      { log: { warn() {} } },
      (found) => (loaded = found),
    );
    return loaded;
  }

  it('may have a byte order mark and Windows line ends', async () => {
    const { caBundle } = await load({}, (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`);
    assert.equal(caBundle.replaceAll('\r', ''), keyring['ca.crt']);
  });

  it('need no CA', async () => {
    const { cert, caBundle } = await load({ 'ca.crt': undefined });
    assert.deepEqual([cert, caBundle], [keyring['tls.crt'], undefined]);
  });

  it('name the flag of a missing file', () =>
    assert.rejects(load({ 'tls.key': undefined }), /Cannot read --tls-private-key/));

  it('are refused when the key is another', () =>
    assert.rejects(load({ 'tls.key': keyring['ca.key'] }), /not a certificate and its key/));
});
