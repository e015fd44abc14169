import assert from 'node:assert/strict';
import { NO_GATES } from '../api/index.ts';
import { plan, pods, vpa } from '../../../../test/fixtures/updates-examples.ts';
import { conditionsOf } from './conditions.ts';

describe('the condition Capped, beside a startup boost', () => {
  const spec = { startupBoost: { cpu: { type: 'Factor', factor: 10 } } };

  for (const [name, target, expected] of [
    ['is absent where only the boost is trimmed', '300m', undefined],
    ['tells of the target, and not of the boost', '3', /^app: cpu request lowered from 3 to 1 to fit[^;]*$/],
  ]) {
    it(name, () => {
      const made = plan({
        vpa: vpa({ target: { cpu: target }, spec }),
        pods: pods(2, { requests: { cpu: '300m' } }),
        sizingContextOf: () => ({
          gates: { ...NO_GATES, CPUStartupBoost: true },
          nodeRooms: [{ name: 'only', cpu: 1000, memory: 2 ** 30 }],
        }),
      });
      const capped = conditionsOf(made).find(({ type }) => type === 'Capped');
      if (expected) assert.match(capped.message, expected);
      else
        assert.deepEqual(
          [capped, conditionsOf(made)[0].message],
          [undefined, 'Every pod is at or near its target.'],
        );
    });
  }
});

describe('the condition Capped, where each pod is left another amount', () => {
  const clausesOf = (count) => {
    const made = plan({
      vpa: vpa({ target: { cpu: '3' } }),
      pods: pods(count),
      sizingContextOf: ({ metadata }) => ({
        gates: NO_GATES,
        nodeRooms: [{ name: 'only', cpu: 500 + Number(metadata.name.slice(1)), memory: 2 ** 30 }],
      }),
    });
    return conditionsOf(made)[0].message.split('; ');
  };

  it('names three', () => assert.equal(clausesOf(3).length, 3));

  it('names one of many', () =>
    assert.match(clausesOf(40).join('; '), /^app: [^;]* to 500m [^;]*, and to other amounts in other pods$/));
});
