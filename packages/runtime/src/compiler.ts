import { setFlagsFromString } from 'node:v8';

/** For a role that runs much code and no hot loop. Compiling then takes half the CPU, and the code runs as fast. */
export function compileWithoutInlining(): void {
  setFlagsFromString('--no-turbo-inlining');
}
