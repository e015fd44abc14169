import assert from 'node:assert/strict';
import { flagValue, identify, isSwitchedOn } from './processes.ts';

describe('recognising an autoscaler', () => {
  const ours = { 'app.kubernetes.io/part-of': 'snug' };
  for (const [title, name, container, labels, expected] of [
    [
      'our image with its role',
      'x',
      { image: 'example.test/snug-vpa:1', args: ['updater'] },
      {},
      'Snug updater',
    ],
    ['our manifests with a renamed image', 'x', { image: 'sizer', args: ['nodes'] }, ours, 'Snug nodes'],
    [
      "our image in upstream's manifest",
      'vpa-admission-controller',
      { image: 'snug-vpa@sha256:0', args: ['--v=4'] },
      {},
      'Snug admission',
    ],
    [
      'our dashboard, named after the role whose rights it has',
      'updater-view',
      { image: 'snug-vpa', args: ['dashboard'] },
      {},
      undefined,
    ],
    [
      'a role in a namespace called dashboard',
      'vpa-updater',
      { image: 'snug-vpa', args: ['--vpa-object-namespace', 'dashboard'] },
      {},
      'Snug updater',
    ],
    ['our Redis', 'x', { image: 'redis', command: ['redis-server'] }, ours, 'Snug redis'],
    [
      "upstream's",
      'x',
      { image: 'example.test/autoscaling/vpa-recommender:1.7.1' },
      {},
      'upstream recommender',
    ],
    [
      "upstream's, built for one architecture",
      'x',
      { image: 'vpa-admission-controller-amd64' },
      {},
      'upstream admission',
    ],
    ["somebody else's updater", 'updater', { image: 'snuggle:1', args: ['updater'] }, {}, undefined],
    ["somebody else's Redis", 'x', { image: 'redis', command: ['redis-server'] }, {}, undefined],
  ] as const) {
    it(title, () => {
      const template = { metadata: { labels }, spec: { containers: [container] } };
      const identity = identify({ metadata: { name }, spec: { template } } as any);
      assert.equal(identity && `${identity.maker} ${identity.role}`, expected);
    });
  }

  it("knows our Redis by the Deployment's label, when a site has replaced its pods'", () => {
    const template = { metadata: { labels: {} }, spec: { containers: [{ command: ['redis-server'] }] } };
    assert.equal(
      identify({ metadata: { name: 'x', labels: ours }, spec: { template } } as any)?.role,
      'redis',
    );
  });
});

describe("reading a Deployment's flags", () => {
  const withArgs = (...args: string[]) => ({ maker: 'Snug', role: 'updater', args }) as const;

  it('takes the last value, in either spelling', () => {
    assert.equal(flagValue(withArgs('--name=a', '--name', 'b', '--name-prefix=c'), 'name'), 'b');
    assert.equal(flagValue(withArgs('--other'), 'name'), undefined);
  });

  it('knows a switch that is turned off again', () => {
    assert.equal(isSwitchedOn(withArgs('--dry-run'), 'dry-run'), true);
    assert.equal(isSwitchedOn(withArgs('--dry-run', '--dry-run=False'), 'dry-run'), false);
  });
});
