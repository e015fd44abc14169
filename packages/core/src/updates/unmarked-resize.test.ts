import assert from 'node:assert/strict';
import { ago, NOW, pod } from '../../../../test/fixtures/updates-examples.ts';
import { mayLackMark, unmarkedResizeOf } from './unmarked-resize.ts';

const ASKED = { cpu: '300m', memory: '200Mi' };
const CPU_REQUEST = { 'f:resources': { 'f:requests': { 'f:cpu': {} } } };
const OUR_RESIZE = {
  manager: 'snug',
  subresource: 'resize',
  time: ago(5),
  fieldsV1: { 'f:spec': { 'f:containers': { 'k:{"name":"app"}': CPU_REQUEST } } },
};

/** By default, marked at generation 2 with 100m, and at 300m since. */
function resized({ generation = 3, marked = '2', written = '100m', running = ASKED, write = {} } = {}) {
  const containers = { app: { submitted: {}, written: { requests: { cpu: written } } } };
  const annotations = {
    'snug.vpa/resized-at': ago(600),
    'snug.vpa/resized-generation': marked,
    'snug.vpa/sized': JSON.stringify({ version: 1, vpa: 'web', containers }),
  };
  const example = pod('a', {
    requests: ASKED,
    annotations: marked === null ? {} : annotations,
    containerStatus: { resources: { requests: running } },
  });
  Object.assign(example.metadata, { generation, managedFields: write && [{ ...OUR_RESIZE, ...write }] });
  return example;
}

describe('a resize without its mark', () => {
  const open = { running: { ...ASKED, cpu: '100m' } };
  for (const [name, options, isSuspected, isOurs] of [
    ['is found where the record has the size before', {}, true, true],
    ['or where it is open, and there is no record', { ...open, marked: null }, true, true],
    ['is not looked for where it is over, and there is no record', { marked: null }, false, false],
    ['nor where a webhook changed the marked resize', { generation: 2 }, false, false],
    ['nor in a pod as it was created', { ...open, generation: 1, marked: null }, false, false],
    ['nor after a mark without a generation', { marked: '' }, false, false],
    ["is not a person's resize", { write: { manager: 'kubectl-patch' } }, true, false],
    ['nor what a controller has taken over', { write: { fieldsV1: {} } }, true, false],
    ['nor another write of ours', { write: { subresource: undefined } }, true, false],
    ['nor a marked one before an unrelated change', { ...open, written: '0.3' }, true, false],
    ['is unknown without managedFields', { write: null }, true, false],
  ]) {
    it(name, () => {
      const example = resized(options);
      assert.deepEqual(
        [mayLackMark(example, NOW), unmarkedResizeOf(example, NOW) !== undefined],
        [isSuspected, isOurs],
      );
    });
  }

  it('has the time of the write, and only the values that it set', () => {
    assert.deepEqual(unmarkedResizeOf(resized(), NOW), {
      atMs: Date.parse(ago(5)),
      resizes: [{ name: 'app', list: 'containers', resources: { requests: { cpu: '300m' }, limits: {} } }],
    });
  });
});
