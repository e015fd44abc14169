import assert from 'node:assert/strict';
import { UsageError } from '@snug/runtime';
import fc from 'fast-check';
import { flag, parseArguments } from './index.ts';

const table = {
  'min-replicas': flag.int(2, '', { min: -1 }),
  rate: flag.float(0.5, ''),
  wait: flag.duration('1m', '', { max: 7_200_000 }),
  on: flag.bool(false, '', { short: 'A' }),
  name: flag.string('default', '', { short: 'n' }),
  v: flag.int(4, '', { short: 'v' }),
  skip: flag.list('', ''),
  most: flag.quantity('', ''),
  output: flag.choice(['table', 'json'], 'table', '', { short: 'o' }),
  address: flag.address(':8942', ''),
  pin: flag.int(0, '', { secret: true }),
  'feature-gates': flag.featureGates(),
};
const parse = (line) => parseArguments(table, line.split(' '));

describe("flags in Go's syntax", () => {
  for (const [line, name, expected] of [
    ['--min-replicas=3', 'min-replicas', 3],
    ['--min_replicas -1', 'min-replicas', -1],
    ['--min-replicas=0x10', 'min-replicas', 16],
    ['--min-replicas=010', 'min-replicas', 8],
    ['--min-replicas=1_000', 'min-replicas', 1000],
    ['--min-replicas=1 --min-replicas=5', 'min-replicas', 5],
    ['--rate=1.048576e+08', 'rate', 104_857_600],
    ['--wait 1h30m', 'wait', 5_400_000],
    ['--on', 'on', true],
    ['--on=F', 'on', false],
    ['--on false', 'on', true],
    ['--name=', 'name', ''],
    ['--name --on', 'name', '--on'],
    ['--name=a=b', 'name', 'a=b'],
    ['-v=5', 'v', 5],
    ['-v 5', 'v', 5],
    ['-v5', 'v', 5],
    ['--v=5', 'v', 5],
    ['-Aojson', 'output', 'json'],
    ['-o JSON', 'output', 'json'],
    ['stray --on', 'on', true],
    ['-- --on', 'on', false],
    ['--skip=a,b,', 'skip', ['a', 'b']],
    ['--on', 'skip', []],
    ['--on', 'most', undefined],
    ['--address=[::1]:80', 'address', { host: '::1', port: 80 }],
  ]) {
    it(`${line} sets ${name} to ${JSON.stringify(expected)}`, () =>
      assert.deepEqual(parse(line).flags[name], expected));
  }

  it('accumulates gates, lets a named one beat AllAlpha, and takes a retired one', () => {
    const { flags } = parse(
      '--feature-gates=InPlace=false,InPlaceOrRecreate=true --feature-gates=AllAlpha=true',
    );
    assert.deepEqual(flags['feature-gates'], {
      CPUStartupBoost: true,
      InPlace: false,
      NativeSidecar: true,
      PerVPAConfig: true,
    });
  });

  for (const [line, message] of [
    ['--replicas=1', /no flag --replicas; did you mean --min-replicas/],
    ['--wiat=1s', /did you mean --wait/],
    ['--constructor', /no flag --constructor/],
    ['-x', /no flag -x/],
    ['--name', /--name needs a value/],
    ['--min-replicas=1.5', /whole number/],
    ['--min-replicas=1e3', /whole number/],
    ['--min-replicas=09', /whole number/],
    ['--min-replicas=-2', /the least is -1/],
    ['--wait=3h', /the most is 2h/],
    ['--wait=5', /not a duration/],
    ['--rate=', /write a number/],
    ['--on=yes', /true or false/],
    ['--most=-1', /negative/],
    ['-o xml', /one of table, json/],
    ['--address=:70000', /not an address/],
    ['--feature-gates=Fast=true', /no gate Fast/],
    ['--feature-gates=InPlace', /InPlace=true/],
    ['--rate=fast --rate=2', /--rate=fast or 2: write a number/],
    ['--pin=hunter2', /^Bad value for --pin$/],
  ]) {
    it(`refuses ${line}`, () =>
      assert.throws(
        () => parse(line),
        (error) => error instanceof UsageError && message.test(error.message),
      ));
  }

  it('answers any command line with values, help or a usage error', () => {
    const word = fc.oneof(
      fc.string(),
      fc
        .tuple(
          fc.constantFrom(...Object.keys(table)),
          fc.constantFrom('', '=', '=1'),
          fc.string({ maxLength: 3 }),
        )
        .map((parts) => `--${parts.join('')}`),
    );
    fc.assert(
      fc.property(fc.array(word, { maxLength: 4 }), (argv) => {
        try {
          const result = parseArguments(table, argv);
          return (
            result === 'help' || [result.flags.rate, result.flags.wait, result.flags.v].every(Number.isFinite)
          );
        } catch (error) {
          return error instanceof UsageError;
        }
      }),
      { seed: 1, numRuns: 1000 },
    );
  });
});
