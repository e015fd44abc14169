import assert from 'node:assert/strict';
import { parseArguments } from '../syntax/index.ts';
import { estimationDoubts, idleFlagDoubts } from './doubts.ts';
import { ESTIMATION_FLAGS } from './estimation.ts';

describe('doubts about flags', () => {
  const MOST_MEMORY = '--container-recommendation-max-allowed-memory';
  for (const [argument, expected] of [
    ['--recommendation-margin-fraction=1', /^$/],
    ['--recommendation-margin-fraction=15', /adds 1500%\. For 15%, write 0\.15\.$/],
    ['--recommendation-margin-fraction=1.15', /adds 115%\. For 15%, write 0\.15\.$/],
    ['--recommendation-margin-fraction=14.3', /For 14\.3%, write 0\.143\.$/],
    [`${MOST_MEMORY}=512Mi`, /^$/],
    [`${MOST_MEMORY}=1288490188800m`, /^$/],
    [`${MOST_MEMORY}=512m`, /thousandths of a byte\. For mebibytes, write 512Mi\.$/],
    [`${MOST_MEMORY}=512`, /512 bytes\. For mebibytes, write 512Mi\.$/],
  ]) {
    it(argument, () => {
      assert.match(estimationDoubts(parseArguments(ESTIMATION_FLAGS, [argument]).flags).join(), expected);
    });
  }

  it('name only the idle flags that were given', () => {
    const doubtsOf = (...given) => idleFlagDoubts(new Set(given), ['a', 'b'], 'here');
    assert.deepEqual(
      [doubtsOf('c'), doubtsOf('a', 'c'), doubtsOf('a', 'b')],
      [[], ['--a has no effect here.'], ['--a, --b have no effect here.']],
    );
  });
});
