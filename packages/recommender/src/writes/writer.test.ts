import assert from 'node:assert/strict';
import { setImmediate } from 'node:timers/promises';
import { Writer } from './writer.ts';

describe('the saves before a handover', () => {
  it('include one that the queue begins meanwhile', async () => {
    const [staying, leaving] = ['staying', 'leaving'].map((key) => ({ key, hasUnsavedHistory: true }));
    const saved = [];
    const checkpoints = {
      async save(subject) {
        subject.hasUnsavedHistory = false;
        await setImmediate();
        saved.push(subject.key);
      },
    };
    const subjects = { get: (key) => ({ staying, leaving })[key], has: () => true };
    const writer = new Writer(
      { subjects, checkpoints, metrics: { timeStep: () => () => {} } },
      { writerCount: 1 },
    );
    for (const subject of [staying, leaving]) writer.save(subject, 'now');
    await writer.flush([leaving]);
    assert.deepEqual(saved, ['staying', 'leaving']);
  });
});
