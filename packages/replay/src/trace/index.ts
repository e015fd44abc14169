export { findTraceFiles, type TraceFile } from './find-files.ts';
export { readTrace } from './read-trace.ts';
export { sourceNames } from './source-names.ts';
export { TraceError, type Trace, type TraceSample } from './trace.ts';
