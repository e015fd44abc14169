import assert from 'node:assert/strict';
import { MINUTE_MS } from '@snug/core/units';
import { Overwrites } from './overwrites.ts';

describe('a recommender whose targets are overwritten', () => {
  for (const [name, given, expected] of [
    ['gives way after the third time', {}, true],
    ['but not before', { times: 2 }, false],
    ['nor to edits that are half an hour apart', { minutesApart: 30 }, false],
    ['tries again after ten minutes', { minutes: 11 }, false],
    ['gives way though its own targets move', { wanted: 'raised' }, true],
    ['and in a crash loop that changes none', { lastKill: { timeMs: 1 } }, true],
    ['writes a new target after an OOM kill at once', { wanted: 'raised', lastKill: { timeMs: 1 } }, false],
    ['and for a new spec', { generation: 2 }, false],
    ['and into a status that was erased', { found: '' }, false],
    ['and goes on as usual while its own stand', { found: 'ours' }, false],
  ]) {
    it(name, () => {
      const {
        times = 3,
        minutesApart = 1,
        minutes = 9,
        found = 'theirs',
        wanted = 'ours',
        generation = 1,
      } = given;
      const overwrites = new Overwrites({ record() {} });
      const oom = {};
      const subject = {
        vpa: { metadata: { generation: 1 } },
        model: { containers: new Map([['app', { oom }]]) },
      };
      for (let left = times; left >= 0; left--) {
        // A write of new bounds alone must not start the count afresh.
        for (const replaced of ['theirs', 'ours'])
          overwrites.noteWrite(subject, replaced, 'ours', -left * minutesApart * MINUTE_MS);
      }
      subject.vpa.metadata.generation = generation;
      oom.lastKill = given.lastKill;
      assert.equal(
        overwrites.givesWay(subject, () => ({ found, wanted }), minutes * MINUTE_MS),
        expected,
      );
    });
  }
});
