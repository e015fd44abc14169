import assert from 'node:assert/strict';
import { MINUTE_MS } from '@snug/core/units';
import { Overwrites } from './overwrites.ts';

describe('a recommender whose targets are overwritten', () => {
  for (const [name, given, expected] of [
    ['gives way after the third time', {}, true],
    ['but not before', { times: 2 }, false],
    ['nor to edits that are half an hour apart', { minutesApart: 30 }, false],
    ['tries again after ten minutes', { minutes: 11 }, false],
    ['writes a new target at once', { wanted: 'raised' }, false],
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
      const subject = { vpa: { metadata: { generation: 1 } } };
      for (let left = times; left >= 0; left--) {
        // A write of new bounds alone must not start the count afresh.
        for (const replaced of ['theirs', 'ours'])
          overwrites.noteWrite(subject, replaced, 'ours', -left * minutesApart * MINUTE_MS);
      }
      subject.vpa.metadata.generation = generation;
      assert.equal(
        overwrites.givesWay(subject, () => ({ found, wanted }), minutes * MINUTE_MS),
        expected,
      );
    });
  }
});
