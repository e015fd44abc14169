import { REPLAY_FLAGS } from '../flags/replay.ts';
import { defineCommand } from '../syntax/index.ts';

export default defineCommand({
  arguments: '[file or folder ...]',
  details: `A file is CSV, plain or gzipped, with the columns timestamp, cpu_cores and memory_bytes.
Limits: 256 MiB of text and 2,000,000 samples a file, and 5,000 files.

Examples:
  snug replay deploy/examples/traces
  snug replay usage.csv --mode Recreate --html usage.html
  snug replay --prometheus-address http://localhost:9090 -n shop --workload deployment/web`,
  flags: REPLAY_FLAGS,
  run: async (invocation) => (await import('../wiring/run-replay.ts')).replayCommand(invocation),
});
