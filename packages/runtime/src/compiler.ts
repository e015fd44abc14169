import { setFlagsFromString } from 'node:v8';

const MINUTE_MS = 60_000;
/** A tenth of a core. Below that, optimising saves about as much CPU as it takes. */
const BUSY_CPU_MS_A_MINUTE = 6000;
const LOOKS_A_MINUTE = 60;

/**
 * V8's optimising compilers cost a role over 10 MiB, for their own code and the memory that they work in. This keeps
 * them idle until the process has been busy within one minute; from then on they stay at work. Call before the role's code is loaded.
 */
export function optimiseOnceBusy(): void {
  optimise('none');
  let looks = 0;
  let minuteStart = process.cpuUsage();
  const timer = setInterval(() => {
    const { user, system } = process.cpuUsage(minuteStart);
    if ((user + system) / 1000 >= BUSY_CPU_MS_A_MINUTE) {
      clearInterval(timer);
      optimise('all');
    } else if (++looks % LOOKS_A_MINUTE === 0) minuteStart = process.cpuUsage();
  }, MINUTE_MS / LOOKS_A_MINUTE).unref();
}

/** By filter, since a tier's own flag would also turn on one that this Node lacks or was told to leave off. */
function optimise(functions: 'all' | 'none'): void {
  for (const tier of ['maglev', 'turbo'])
    setFlagsFromString(`--${tier}-filter=${functions === 'all' ? '*' : '~'}`);
}

/** For a role that runs much code and no hot loop. Compiling then takes half the CPU, and the code runs as fast. */
export function compileWithoutInlining(): void {
  setFlagsFromString('--no-turbo-inlining');
}

/**
 * For a role whose slowest answers count. V8's top tier holds a core for milliseconds at a time while code warms up;
 * the middle tier does not, and its code is about a sixth slower. A Node without that tier keeps the top one.
 */
export function compileInShortSteps(): void {
  if (Reflect.get(process.config.variables, 'v8_enable_maglev')) setFlagsFromString('--no-turbofan');
}
