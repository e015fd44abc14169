export interface TraceSample {
  timeMs: number;
  cpuCores: number;
  memoryBytes: number;
  /** How long the container ran in this step, where the source knows. */
  minutes?: number;
}

/** One container's recorded usage, in strictly ascending order of time. */
export interface Trace {
  name: string;
  /** Series of one source are averaged together. For a file it is the folder's name. */
  source: string;
  samples: TraceSample[];
  /** How many containers share the pod's minimum, this one included. One, if not given. */
  containersInPod?: number;
  /** Of the workload, if it is known. A strategy may treat some kinds apart. */
  kind?: string;
  /** What was left out, and why. */
  warnings: string[];
}

/** A fault in the user's input. The message names the cause and, where there is one, the line. */
export class TraceError extends Error {
  override name = 'TraceError';
}

export function errorAt(line: number, cause: string): TraceError {
  return new TraceError(`line ${line}: ${cause}`);
}

export function quoted(text: string): string {
  return JSON.stringify(text.length > 40 ? `${text.slice(0, 40)}…` : text);
}
