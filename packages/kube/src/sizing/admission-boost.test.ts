import assert from 'node:assert/strict';
import { boostAnnotation, boostSettingsIn } from './admission-boost.ts';

describe("the boost on admission's Lease", () => {
  const settings = { isOn: true, mostMillicores: 800 };

  for (const [name, holderIdentity, silentSeconds, expected] of [
    ['counts while the Lease is renewed', 'snug', 10, settings],
    ['but not once it has been left behind', 'snug', 60, undefined],
    ["nor when upstream's webhook renews it", 'upstream', 10, undefined],
  ]) {
    it(name, () => {
      const metadata = { name: 'status', annotations: boostAnnotation(settings, 'snug') };
      const spec = { holderIdentity, leaseDurationSeconds: 10, renewTime: new Date(0).toISOString() };
      assert.deepEqual(boostSettingsIn({ metadata, spec }, silentSeconds * 1000), expected);
    });
  }
});
