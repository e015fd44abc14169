export { findTraceFiles, type TraceFile } from './find-files.ts';
export { readTrace } from './read-trace.ts';
export { TraceError, type Trace, type TraceSample } from './trace.ts';
