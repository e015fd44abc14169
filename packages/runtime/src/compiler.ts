import { setFlagsFromString } from 'node:v8';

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

/**
 * V8's optimising compilers cost a role over 10 MiB, for their own code and the memory that they work in. This goes by
 * filter, since a tier's own flag would also turn on one that this Node lacks or was told to leave off.
 */
export function optimise(functions: 'all' | 'none'): void {
  const filter = functions === 'all' ? '*' : '~';
  for (const tier of ['maglev', 'turbo']) setFlagsFromString(`--${tier}-filter=${filter}`);
}
