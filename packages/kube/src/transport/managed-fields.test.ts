import assert from 'node:assert/strict';
import fc from 'fast-check';
import { parseWithoutManagedFields } from './managed-fields.ts';

const parsed = (value) => parseWithoutManagedFields(JSON.stringify(value));

describe('parsing without managedFields', () => {
  it('empties them in every item of a list, and keeps the rest, whatever the text holds', () => {
    const pieces = fc.constantFrom(
      '"',
      '\\',
      '[',
      ']',
      '}]',
      ',',
      'é',
      '\n',
      '"managedFields":[',
      'k:{"name":"',
    );
    const text = fc.array(pieces, { maxLength: 8 }).map((parts) => parts.join(''));
    const listOf = (texts, managedFieldsOf) => ({
      items: texts.map((each) => ({
        metadata: { annotations: { [each]: each }, managedFields: managedFieldsOf(each), name: each },
        spec: { args: [each] },
      })),
    });
    const property = fc.property(fc.array(text, { maxLength: 3 }), (texts) => {
      const whole = listOf(texts, (each) => [
        { manager: each, fieldsV1: { [each]: {} } },
        { manager: 'snug' },
      ]);
      assert.deepEqual(
        parsed(whole),
        listOf(texts, () => []),
      );
    });
    fc.assert(property, { seed: 6, numRuns: 500 });
  });

  for (const [name, value] of [
    ['a field of that name with lists inside', { managedFields: [{ ports: [80] }] }],
    ['a label of that name', { labels: { managedFields: '[1]' } }],
  ]) {
    it(`leaves ${name}`, () => assert.deepEqual(parsed(value), value));
  }

  it('reads an object of the largest size that etcd stores', () => {
    const fieldsV1 = Object.fromEntries(Array.from({ length: 100_000 }, (_, index) => [`f:${index}`, {}]));
    assert.deepEqual(parsed({ managedFields: [{ fieldsV1 }], name: 'a' }), { managedFields: [], name: 'a' });
  });

  it('refuses 4 MB of lists that never end', () => {
    assert.throws(() => parseWithoutManagedFields('"managedFields":[\\"'.repeat(200_000)), SyntaxError);
  });

  it('refuses text that is cut off', () => {
    assert.throws(() => parseWithoutManagedFields('{"managedFields":[{"manager":"a'), SyntaxError);
  });
});
