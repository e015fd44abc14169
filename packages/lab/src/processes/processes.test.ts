import assert from 'node:assert/strict';
import { once } from 'node:events';
import { createServer } from 'node:net';
import { Child, freePort, isListening, waitUntil } from './index.ts';

describe('local processes', () => {
  it('get a port that nobody else has been given, though nothing listens there yet', async () => {
    const port = await freePort();
    assert.notEqual(await freePort(port), port);
  });

  it('do not get a preferred port that is taken', async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { port } = server.address();
    assert.notEqual(await freePort(port).finally(() => server.close()), port);
  });

  it('are killed when they ignore the request to stop', async () => {
    let isDeaf = false;
    const child = new Child('sh', ['-c', 'trap "" TERM; echo deaf; exec sleep 60'], {
      onLine: () => (isDeaf = true),
    });
    await waitUntil('it ignores SIGTERM', () => isDeaf);
    assert.equal((await child.stop(10)).signal, 'SIGKILL');
  });

  it('end with their owner, even one that is killed', async () => {
    const port = await freePort();
    const server = `require('net').createServer().listen(${port}, '127.0.0.1'); setTimeout(process.exit, 300000)`;
    const program = `
      import { Child } from '${new URL('child.ts', import.meta.url).href}';
      new Child(process.execPath, ['-e', ${JSON.stringify(server)}]);`;
    const owner = new Child(process.execPath, ['--import=tsx', '--input-type=module', '-e', program]);
    await waitUntil('the server listens', () => isListening(port));
    await owner.kill();
    await waitUntil('the server is gone', async () => !(await isListening(port)), { timeoutMs: 30_000 });
  });
});
