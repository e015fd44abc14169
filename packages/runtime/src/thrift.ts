import { optimise } from './compiler.ts';
import { returnFreePages } from './heap.ts';

/** A tenth of a core. Below that, optimising saves about as much CPU as it takes. */
const BUSY_CPU_MS_A_MINUTE = 6000;
const LOOK_EVERY_MS = 1000;
const LOOKS_A_MINUTE = 60;

/**
 * Favours memory until the process is busy, then speed, and memory again after a calm minute. The compilers stay at
 * work once they have begun, since their memory is taken by then. Call before the role's code is loaded.
 */
export function saveMemoryWhileCalm(): void {
  optimise('none');
  returnFreePages(true);
  let [looks, wasBusy] = [0, false];
  let minuteStart = process.cpuUsage();
  setInterval(() => {
    const { user, system } = process.cpuUsage(minuteStart);
    const isMinuteOver = ++looks % LOOKS_A_MINUTE === 0;
    const isBusy = (user + system) / 1000 >= BUSY_CPU_MS_A_MINUTE || (wasBusy && !isMinuteOver);
    if (isMinuteOver) minuteStart = process.cpuUsage();
    if (isBusy === wasBusy) return;
    wasBusy = isBusy;
    optimise('all');
    returnFreePages(!isBusy);
  }, LOOK_EVERY_MS).unref();
}
