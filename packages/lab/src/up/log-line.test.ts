import assert from 'node:assert/strict';
import { readableLogLine } from './log-line.ts';

describe('a log line under snug up', () => {
  const json = (fields) =>
    JSON.stringify({ level: 'info', time: '2030-01-01T00:00:00Z', role: 'x', ...fields });
  for (const [name, line, text, isRoutine] of [
    [
      'shows fields after the message',
      json({ msg: 'Evicted', pod: 'a/b', n: 2 }),
      'Evicted pod=a/b n=2',
      true,
    ],
    [
      'marks a warning',
      json({ level: 'warn', msg: 'Slow', err: 'no answer' }),
      'WARN: Slow err="no answer"',
      false,
    ],
    [
      'tells of a standby',
      json({ msg: 'Standing by', leader: 'a' }),
      'Standing by while another Snug runs, or for 15 s after one was killed: leader=a',
      false,
    ],
    ['escapes control characters', json({ msg: 'Odd', value: '\u001B[2J' }), 'Odd value="\\u001b[2J"', true],
    [
      'drops the controls that JSON leaves bare',
      json({ msg: 'Odd', value: 'a\u009B2J\u202E' }),
      'Odd value="a 2J "',
      true,
    ],
    ['drops controls from other text', 'a\u001B[2J', 'a [2J', false],
    ['passes other text on', 'There is no flag --x', 'There is no flag --x', false],
    ['passes other JSON on', 'null', 'null', false],
  ] as const) {
    it(name, () => {
      const readable = readableLogLine('updater', line);
      assert.deepEqual([readable.text.replace(/^\S+ updater +/, ''), readable.isRoutine], [text, isRoutine]);
    });
  }
});
