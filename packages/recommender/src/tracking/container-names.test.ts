import assert from 'node:assert/strict';
import { DEFAULT_SETTINGS } from '@snug/core/estimation';
import { refreshContainerNames } from './container-names.ts';
import { Subject } from './subject.ts';

const specOf = (names) => ({ containers: names.map((name) => ({ name })) });

describe("a workload's containers, with only app in its template", () => {
  for (const [what, pods, expected] of [
    ['include one that a webhook adds', [['Running', 'app', 'mesh']], ['app', 'mesh']],
    [
      'leave out those of an evicted pod',
      [
        ['Failed', 'app', 'old'],
        ['Running', 'app'],
      ],
      ['app'],
    ],
    [
      'are those of the last Job between two runs',
      [
        ['Failed', 'app', 'old'],
        ['Succeeded', 'app', 'mesh'],
      ],
      ['app', 'mesh'],
    ],
  ]) {
    it(what, () => {
      const subject = new Subject({ metadata: { name: 'web' }, spec: {} }, DEFAULT_SETTINGS, undefined, 0);
      subject.target = { metadata: { name: 'web' }, template: { spec: specOf(['app']) } };
      for (const [index, [phase, ...names]] of pods.entries()) {
        const metadata = { name: `web-${index}`, creationTimestamp: `2025-01-0${index + 1}T00:00:00Z` };
        subject.pods.set(metadata.name, { pod: { metadata, spec: specOf(names), status: { phase } } });
      }
      assert.deepEqual(refreshContainerNames(subject, {}), expected);
    });
  }
});
