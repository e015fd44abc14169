import assert from 'node:assert/strict';
import { pod } from '../../../../test/fixtures/updates-examples.ts';
import { onceForSiblings } from './once-for-siblings.ts';

describe("a question about a pod's owners", () => {
  const first = pod('first');
  const [owner] = first.metadata.ownerReferences;
  const ownedBy = (change) => pod('second', { metadata: { ownerReferences: [{ ...owner, ...change }] } });
  const askedOf = (second) => [first, second].map(onceForSiblings(({ metadata }) => metadata.name))[1];

  it('is asked once for siblings in a row', () => assert.equal(askedOf(pod('second')), 'first'));

  const others = {
    'a successor of the same name': ownedBy({ uid: 'another' }),
    'another name': ownedBy({ name: 'another' }),
    'another kind': ownedBy({ kind: 'StatefulSet' }),
    'another API group': ownedBy({ apiVersion: 'example.com/v1' }),
    'no controller': ownedBy({ controller: false }),
    'another namespace': pod('second', { metadata: { namespace: 'another' } }),
    'a pod that has succeeded': { ...pod('second'), status: { phase: 'Succeeded' } },
  };
  for (const [name, other] of Object.entries(others))
    it(`is asked again for ${name}`, () => assert.equal(askedOf(other), 'second'));
});
