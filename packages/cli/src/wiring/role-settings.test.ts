import assert from 'node:assert/strict';
import { addressFlag, LEADER_FLAGS, ROLE_FLAGS } from '../flags/role.ts';
import { flag, parseArguments } from '../syntax/index.ts';
import { leaseTimingOf, logInvocation, scopeOf } from './role-settings.ts';

const table = {
  ...ROLE_FLAGS,
  ...LEADER_FLAGS,
  address: addressFlag(1),
  password: flag.string('', '', { secret: true }),
  url: flag.string('', ''),
};

function logOf(...argv) {
  const lines = [];
  const record = (level) => (fields, message) => lines.push({ level, message, ...fields });
  logInvocation({ info: record('info'), warn: record('warn') }, table, parseArguments(table, argv));
  return lines;
}

describe("a role's settings", () => {
  it('names every flag without effect in one warning', () => {
    const warnings = logOf('--stderrthreshold=info', '--log_dir=/x', '--profiling', '--v=4').filter(
      ({ level }) => level === 'warn',
    );
    assert.deepEqual(
      warnings.map(({ flags }) => Object.keys(flags)),
      [['--stderrthreshold', '--log-dir', '--profiling']],
    );
  });

  it('keeps secrets out of the log: in a flag, in a URL, or split off by a space', () => {
    const text = JSON.stringify(
      logOf('--password=hunter2', 'hunter3', '--url=https://me:hunter4@prometheus'),
    );
    assert.doesNotMatch(text, /hunter/);
    assert.match(text, /@prometheus/);
  });

  for (const [given, shown] of [
    ['me:hunter2@prometheus:9090/path', '(hidden)@prometheus:9090/path'],
    ['me:hun//ter@prometheus', '(hidden)@prometheus'],
    ['https://prometheus/path?token=hunter2', 'https://prometheus/path?(hidden)'],
    ['admin@cluster', 'admin@cluster'],
  ]) {
    it(`logs ${given} as ${shown}`, () => assert.equal(logOf(`--url=${given}`)[0].flags.url, shown));
  }

  it('refuses one namespace together with ignored ones', () => {
    const { flags } = parseArguments(table, [
      '--vpa-object-namespace=a',
      '--ignored-vpa-object-namespaces=b',
    ]);
    assert.throws(() => scopeOf(flags), /not both/);
  });

  it('refuses a renew deadline that would let two leaders act', () => {
    assert.throws(
      () => leaseTimingOf(parseArguments(table, ['--leader-elect-renew-deadline=15s']).flags),
      /under the lease duration/,
    );
  });
});
