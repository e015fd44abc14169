import assert from 'node:assert/strict';
import { parseRedisUrl } from './redis-url.ts';

describe('REDIS_URL', () => {
  for (const [url, expected] of [
    ['localhost', { topology: 'single', label: 'localhost:6379', usesTls: false, db: 0 }],
    [
      'REDISS://me:p%40ss:w@cache:1/3',
      { usesTls: true, username: 'me', password: 'p@ss:w', label: 'cache:1', db: 3 },
    ],
    ['redis://:a/b@c@[::1]:7', { username: undefined, password: 'a/b@c', hosts: [{ host: '::1', port: 7 }] }],
    ['redis+sentinel://a,b:2/main/1', { topology: 'sentinel', label: 'a:26379,b:2', master: 'main', db: 1 }],
    ['rediss+cluster://a:1, b:2', { topology: 'cluster', usesTls: true, label: 'a:1,b:2' }],
  ]) {
    it(`reads ${url}`, () => {
      const address = parseRedisUrl(url);
      assert.deepEqual(address, { ...address, ...expected });
    });
  }

  for (const [url, message] of [
    ['http://:hunter2@a', /not understood/],
    ['redis://:hunter2@a,b', /several hosts/],
    ['redis+sentinel://:hunter2@a', /master's name/],
    ['redis://:hunter2@a/x', /database number/],
    ['redis://:hunter2@a:99999', /bad host or port/],
  ]) {
    it(`refuses ${url} without quoting it`, () =>
      assert.throws(
        () => parseRedisUrl(url),
        (error) => message.test(error.message) && !error.message.includes('hunter2'),
      ));
  }
});
