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
