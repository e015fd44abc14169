import { parseArgs } from 'node:util';

/** Declares independent tests that all run at once. Each still passes or fails under its own name. */
export function concurrently(cases: Record<string, () => Promise<unknown>>): void {
  const outcomes = new Map<Mocha.Test, Promise<unknown>>();
  const tests = Object.entries(cases).map(([title, body]) => {
    const test = it(title, () => {
      if (outcomes.size === 0)
        tests.filter(({ test }) => isSelected(test)).forEach(({ start }) => void start());
      return outcomes.get(test) ?? start();
    });
    const start = () => {
      const outcome = Promise.resolve().then(body);
      // Its own test reports a failure, once its turn comes.
      outcome.catch(() => {});
      outcomes.set(test, outcome);
      return outcome;
    };
    return { test, start };
  });
}

function isSelected(test: Mocha.Test): boolean {
  const { grep } = parseArgs({ strict: false, options: { grep: { type: 'string', short: 'g' } } }).values;
  return typeof grep !== 'string' || new RegExp(grep).test(test.fullTitle());
}
