// A mutating webhook runs before the schema is checked, so a field may hold anything.
import { isObject } from '../api/index.ts';
import { tryParseQuantity } from '../units/index.ts';
import { shown, type Findings } from './findings.ts';

type Shape = 'string' | 'int32' | 'integer' | 'quantity' | [Shape] | { [field: string]: Shape };

const LARGEST_INT32 = 2 ** 31 - 1;
const RESOURCE_LIST: Shape = { '*': 'quantity' };
const STARTUP_BOOST: Shape = {
  cpu: { type: 'string', factor: 'int32', quantity: 'quantity', durationSeconds: 'int32' },
};

const VPA: Shape = {
  metadata: { name: 'string', annotations: { '*': 'string' } },
  spec: {
    targetRef: { apiVersion: 'string', kind: 'string', name: 'string' },
    updatePolicy: {
      updateMode: 'string',
      minReplicas: 'int32',
      evictAfterOOMSeconds: 'int32',
      evictionRequirements: [{ resources: ['string'], changeRequirement: 'string' }],
    },
    resourcePolicy: {
      containerPolicies: [
        {
          containerName: 'string',
          mode: 'string',
          minAllowed: RESOURCE_LIST,
          maxAllowed: RESOURCE_LIST,
          controlledResources: ['string'],
          controlledValues: 'string',
          oomBumpUpRatio: 'quantity',
          oomMinBumpUp: 'quantity',
          memoryAggregationIntervalSeconds: 'int32',
          memoryAggregationIntervalCount: 'integer',
          startupBoost: STARTUP_BOOST,
        },
      ],
    },
    recommenders: [{ name: 'string' }],
    startupBoost: STARTUP_BOOST,
  },
};

export function checkShape(findings: Findings, object: unknown): void {
  check(findings, object, VPA, '');
}

function check(findings: Findings, value: unknown, shape: Shape, path: string): void {
  const refuse = (wanted: string): void =>
    findings.refuse('FieldValueTypeInvalid', path || '.', `${shown(value)}: must be ${wanted}`);
  if (shape === 'string') {
    if (typeof value !== 'string')
      refuse(value === false ? 'a string; YAML needs quotes around "Off"' : 'a string');
  } else if (shape === 'integer' || shape === 'int32') {
    if (!Number.isInteger(value)) refuse('an integer');
    else if (shape === 'int32' && Number(value) > LARGEST_INT32)
      findings.warn(path, `upstream VPA cannot read a value above ${LARGEST_INT32}, and then serves no VPA`);
  } else if (shape === 'quantity') {
    const isQuantity = (typeof value === 'string' || typeof value === 'number') && tryParseQuantity(value);
    if (!isQuantity) refuse('a quantity, such as 250m, 2 or 512Mi');
  } else if (Array.isArray(shape)) {
    if (!Array.isArray(value)) return refuse('a list');
    value.forEach((item, index) => check(findings, item, shape[0], `${path}[${index}]`));
  } else {
    if (!isObject(value)) return refuse('an object');
    for (const [name, field] of Object.entries(value)) {
      if (shape['*']) check(findings, field, shape['*'], `${path}[${name}]`);
      const known = Object.hasOwn(shape, name) && !shape['*'] && field != null ? shape[name] : undefined;
      if (known) check(findings, field, known, path ? `${path}.${name}` : name);
    }
  }
}
