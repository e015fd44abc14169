import assert from 'node:assert/strict';
import { isAsEnrolled } from './candidates.ts';

describe('a VPA with the label of enrolment', () => {
  for (const [what, name, spec, expected] of [
    ['as it was made', 'web-deployment', {}, true],
    ['under the name for a collision', 'web-deployment-0a1b2c', {}, true],
    ['copied under another name', 'web', {}, false],
    ['switched on', 'web-deployment', { updatePolicy: { updateMode: 'Initial' } }, false],
    ['given a boost', 'web-deployment', { startupBoost: { cpu: { type: 'Factor', factor: 2 } } }, false],
  ]) {
    it(`${expected ? 'may' : 'may not'} be undone when ${what}`, () => {
      const made = { targetRef: { kind: 'Deployment', name: 'web' }, updatePolicy: { updateMode: 'Off' } };
      assert.equal(isAsEnrolled({ metadata: { name }, spec: { ...made, ...spec } }), expected);
    });
  }
});
