export { findTraceFiles, MOST_FILES, type TraceFile } from './find-files.ts';
export { readTrace } from './read-trace.ts';
export { MOST_SAMPLES } from './table.ts';
export { MOST_TRACE_BYTES } from './text.ts';
export { TraceError, type Trace, type TraceSample } from './trace.ts';
