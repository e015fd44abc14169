import type { StringMap } from '@snug/core/api';
import { parseAllDocuments } from 'yaml';

/** The documents of a YAML or JSON text. Every scalar stays text, so `4` and `"4"` are alike. */
export function readDocuments(text: string, source: string): unknown[] {
  // Text pasted from a page brings no-break spaces, and the parser takes no lone CR for a line's end.
  const plain = text.replaceAll('\u00a0', ' ').replaceAll(/\r\n?/g, '\n');
  return parseAllDocuments(plain, { schema: 'failsafe', customTags: ['null'], merge: true }).flatMap(
    (document) => {
      const [error] = document.errors;
      if (error)
        throw new Error(`${source} is not valid YAML: ${error.message.split('\n')[0]?.replace(/:$/, '')}`);
      const value: unknown = document.toJS();
      return value == null ? [] : [value];
    },
  );
}

export function entriesOf(value: unknown): [string, unknown][] {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? Object.entries(value) : [];
}

/** Follows a path of keys in any letter case, as Go's decoder does. */
export function fieldAt(value: unknown, ...path: string[]): unknown {
  return path.reduce(
    (parent, key) => entriesOf(parent).find(([name]) => name.toLowerCase() === key.toLowerCase())?.[1],
    value,
  );
}

export function textAt(value: unknown, ...path: string[]): string {
  const field = fieldAt(value, ...path);
  return typeof field === 'string' ? field.trim() : '';
}

export function mapAt(value: unknown, ...path: string[]): StringMap {
  const entries = entriesOf(fieldAt(value, ...path));
  return Object.fromEntries(entries.map(([key, text]) => [key, typeof text === 'string' ? text.trim() : '']));
}

export function listAt(value: unknown, ...path: string[]): unknown[] {
  const field = fieldAt(value, ...path);
  return Array.isArray(field) ? field : [];
}
