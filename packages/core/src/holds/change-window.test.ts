import assert from 'node:assert/strict';
import fc from 'fast-check';
import { forNewPods, nextOpeningMs, parseChangeWindow, userHoldOf } from './index.ts';

const opening = (text, now) =>
  new Date(nextOpeningMs(parseChangeWindow(text), Date.parse(now))).toISOString().slice(0, 16);

describe('a change window', () => {
  // 2027-01-06 is a Wednesday.
  for (const [name, text, now, expected] of [
    ['is open from its first minute', '12:00-13:00', '2027-01-06T12:00Z', '2027-01-06T12:00'],
    ['is closed at its end', '12:00-13:00', '2027-01-06T13:00Z', '2027-01-07T12:00'],
    [
      'runs past midnight into a day that is not named',
      'Fri 22:00-06:00',
      '2027-01-09T05:00Z',
      '2027-01-09T05:00',
    ],
    ['takes whole days', 'Sat,Sun', '2027-01-06T12:00Z', '2027-01-09T00:00'],
    ['takes days that wrap round the week', 'Fri-Mon 9-17', '2027-01-10T18:00Z', '2027-01-11T09:00'],
    [
      'takes any case, spacing and line end',
      ' THURSDAY , fri  9:30 – 10 \r\n sun',
      '2027-01-06T12:00Z',
      '2027-01-07T09:30',
    ],
    [
      'keeps spans apart that a comma parts',
      'Mon-Fri 22-6, Sat-Sun 0-24',
      '2027-01-06T12:00Z',
      '2027-01-06T22:00',
    ],
    [
      'or a space, with the hours first',
      '22-6 Mon-Fri 10-14 Sat Sun',
      '2027-01-06T12:00Z',
      '2027-01-06T22:00',
    ],
    [
      'gives the same days a second range of hours',
      '22-6 Mon-Fri, 13-14',
      '2027-01-09T12:00Z',
      '2027-01-11T13:00',
    ],
    ['or a list of days, after a comma', '22-6 Mon,Thu, 13-14', '2027-01-06T12:00Z', '2027-01-07T13:00'],
    ['or in either order', 'Mon-Fri 22-6, 0-24 Sat,Sun, UTC', '2027-01-06T12:00Z', '2027-01-06T22:00'],
    ['takes BST for London', '22-6 bst', '2027-07-07T12:00Z', '2027-07-07T21:00'],
    ['follows its time zone', 'Mon-Fri 22:00-06:00 europe/berlin', '2027-01-06T12:00Z', '2027-01-06T21:00'],
    [
      'opens on time after the clocks go forward',
      'Sun 09:00-09:30 Europe/Berlin',
      '2027-03-27T12:00Z',
      '2027-03-28T07:00',
    ],
    [
      'opens on time after the clocks go back',
      'Sun 09:00-09:30 Europe/Berlin',
      '2027-10-30T12:00Z',
      '2027-10-31T08:00',
    ],
  ]) {
    it(name, () => assert.equal(opening(text, now), expected));
  }

  for (const [text, cause] of [
    ['', /no days and no hours/],
    ['weekends', /"weekends" is not a day/],
    ['25:00-26:00', /not within/],
    ['22-6 Mon-Fri, Sat,Sun 0-24', /"Mon-Fri,Sat,Sun" could go with either side/],
    ['Mon-Fri 22-6, UTC, 0-24 Sat-Sun', /either side/],
    ['Mon-Fri 12-13,22-6, 0-24 Sat', /either side/],
    ['22-6 Mon-Fri, Sat,Sun, 0-24', /either side/],
    ['22-6 Mon-Thu, Sun, 0-24', /either side/],
    ['Mon-Fri 22-6, 8-20, Sat,Sun', /either side/],
    ['9-9', /closes as it opens/],
    ['9-17 UTC; Sat Asia/Tokyo', /several time zones/],
    ['Mon;'.repeat(200), /longer than 512/],
  ]) {
    it(`refuses "${text.slice(0, 24)}"`, () => assert.throws(() => parseChangeWindow(text), cause));
  }
});

describe("a VPA's own holds", () => {
  for (const [period, ageDays, mode] of [
    ['3d', 2, 'Off'],
    ['3d', 3, 'Recreate'],
    ['3 days', 7, 'Off'],
    ['3 days', 8, 'Recreate'],
  ]) {
    it(`leave new pods to mode ${mode} on day ${ageDays} of the learning period "${period}"`, () => {
      const metadata = {
        creationTimestamp: '1970-01-01T00:00:00Z',
        annotations: { 'snug.vpa/learning-period': period },
      };
      const vpa = { metadata, spec: { updatePolicy: { updateMode: 'Recreate' } } };
      assert.equal(forNewPods(vpa, ageDays * 86_400_000).spec.updatePolicy.updateMode, mode);
    });
  }

  it('never throw, and never end in the past, whatever is written', () => {
    const key = fc.constantFrom('paused', 'learning-period', 'change-window', 'new-pod-first');
    const text = fc.oneof(
      fc.string(),
      fc.stringMatching(/^(Mon|Sat-Sun)? \d{1,2}(:\d\d)?-\d{1,2}$/),
      fc.stringMatching(/^\d{1,20}[hdy]$/),
    );
    const nowMs = Date.parse('2027-01-06T12:00:30Z');
    const holds = (name, value) => {
      const metadata = {
        creationTimestamp: '2027-01-06T00:00:00Z',
        annotations: { [`snug.vpa/${name}`]: value },
      };
      return (userHoldOf({ metadata }, nowMs)?.untilMs ?? Infinity) > nowMs;
    };
    fc.assert(fc.property(key, text, holds), { seed: 1, numRuns: 300 });
  });
});
