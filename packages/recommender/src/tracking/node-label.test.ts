import assert from 'node:assert/strict';
import { chooseNodeLabel } from './node-label.ts';

const KEY = 'snug.vpa/size-by-node-label';
const isNodeLabel = (label) => ['pool', 'zone'].includes(label);

describe('the label that groups the pods, where it was pool', () => {
  for (const [name, annotations, expected, kind = 'DaemonSet'] of [
    ['is another that nodes have', { [KEY]: ' zone ' }, { label: 'zone' }],
    ['stays for one that no node has', { [KEY]: 'pol' }, { label: 'pool', unknown: 'pol' }],
    ['stays for a misspelt key', { 'snug.vpa/size-by-node-lable': 'pool' }, { label: 'pool' }],
    ['stays for a key in capitals', { [KEY.toUpperCase()]: 'pool' }, { label: 'pool' }],
    ['stays for a key with underscores', { [KEY.replaceAll('-', '_')]: 'pool' }, { label: 'pool' }],
    ['stays for a key in camel case', { 'snug.vpa/sizeByNodeLabel': 'pool' }, { label: 'pool' }],
    ['goes with the annotation', { 'snug.vpa/stratgy': 'adaptive' }, { label: undefined }],
    ['goes with an empty value', { [KEY]: '' }, { label: undefined }],
    ['goes for a Deployment', { [KEY]: 'pool' }, { label: undefined }, 'Deployment'],
  ]) {
    it(name, () => {
      const vpa = { metadata: { name: 'agent', annotations }, spec: { targetRef: { kind, name: 'agent' } } };
      assert.deepEqual(chooseNodeLabel(vpa, 'pool', isNodeLabel), expected);
    });
  }
});
