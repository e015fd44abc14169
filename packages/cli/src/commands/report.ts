import { REPORT_FLAGS } from '../flags/report.ts';
import { defineCommand } from '../syntax/index.ts';

export default defineCommand({
  details: `Examples:
  snug report -A --cpu-price 0.035 --memory-price 0.0045 --currency EUR
  snug report -n shop -o yaml > patches.yaml
  snug report -A --prometheus-address http://localhost:9090 --fail-over 40%`,
  flags: REPORT_FLAGS,
  run: async (invocation) => (await import('../wiring/run-report.ts')).runReport(invocation),
});
