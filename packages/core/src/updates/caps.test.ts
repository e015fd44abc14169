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
