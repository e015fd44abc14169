// A list whose only brackets are within its strings. Quotes within a string are escaped, so no text can pose as the key.
// Stopping at a backslash outside a string keeps the search linear on text that is no JSON.
const MANAGED_FIELDS = /"managedFields":\[[^[\]"\\]*(?:"[^"\\]*(?:\\.[^"\\]*)*"[^[\]"\\]*)*\]/g;

/** Parses the API server's JSON with every `managedFields` empty. They are half of an object, and cheaper to skip than to build. */
export function parseWithoutManagedFields(json: string): unknown {
  return JSON.parse(json.replace(MANAGED_FIELDS, '"managedFields":[]'));
}
