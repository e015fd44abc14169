import assert from 'node:assert/strict';
import { createServer } from 'node:net';
import { describeError, listen, TokenBucket } from './index.ts';

describe('a token bucket', () => {
  it('lets a burst through, spaces the rest, and refills no further than the burst', () => {
    const bucket = new TokenBucket(10, 2);
    const startMs = Math.ceil(performance.now());
    assert.deepEqual(
      [0, 0, 0, 0, 60_000, 60_000, 60_000].map((atMs) => bucket.reserveMs(startMs + atMs)),
      [0, 0, 100, 200, 0, 0, 100],
    );
  });
});

describe('describing an error', () => {
  it('joins the causes, once each', () => {
    const refused = new AggregateError([new Error('ECONNREFUSED')]);
    assert.equal(describeError(new Error('Cannot list', { cause: refused })), 'Cannot list: ECONNREFUSED');
    assert.equal(describeError(new Error('Failed: gone', { cause: new Error('gone') })), 'Failed: gone');
  });
});

describe('listening', () => {
  it('names a taken port and the flag that changes it', async () => {
    const first = createServer();
    const port = await listen(first, { host: '127.0.0.1', port: 0 }, '--address');
    await assert.rejects(
      listen(createServer(), { host: '127.0.0.1', port }, '--address'),
      new RegExp(`port ${port} is taken.*--address`),
    );
    first.close();
  });

  it('names a privileged port', async () => {
    const server = createServer();
    // The tests may run as root, whom the system never refuses.
    server.listen = () => (
      process.nextTick(() => server.emit('error', Object.assign(new Error('denied'), { code: 'EACCES' }))),
      server
    );
    await assert.rejects(
      listen(server, { port: 443 }, '--port'),
      /port 443 is privileged.*above 1023 with --port/,
    );
  });
});
