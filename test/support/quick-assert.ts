// Without a message, `assert.ok` parses the source at the position in tsx's output, which can take minutes. The stack names the line.
import assert from 'node:assert/strict';

const { ok } = assert;
assert.ok = (value, message = 'The expression is falsy') => ok(value, message);
