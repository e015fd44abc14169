import assert from 'node:assert/strict';
import { parseLabelFilter } from './usage-queries.ts';

describe('a label filter', () => {
  for (const [text, matchers] of [
    ['', ''],
    ['cluster=prod', 'cluster="prod"'],
    [` { cluster = "a,b", zone=~'eu-.*', } `, `cluster="a,b",zone=~'eu-.*'`],
    ['cluster!="a\\"}"', 'cluster!="a\\"}"'],
  ]) {
    it(`reads ${JSON.stringify(text)}`, () => assert.equal(parseLabelFilter(text), matchers));
  }

  for (const text of ['prod', 'cluster="prod', 'cluster==prod', 'a="b"} or up{a="b"']) {
    it(`refuses ${text}`, () => assert.throws(() => parseLabelFilter(text), /like cluster="prod"/));
  }
});
