import { MIB, type Amounts } from './amount.ts';

const FEWEST_DOUBTFUL_MILLICORES = 100_000;

/** A warning for each amount that looks as if its unit was forgotten. It may be meant, so it is no error. */
export function unitDoubts({ cpu = 0, memory = 0 }: Amounts): string[] {
  const doubts = [];
  if (cpu >= FEWEST_DOUBTFUL_MILLICORES)
    doubts.push(`That is ${cpu / 1000} cores. For thousandths of a core, write ${cpu / 1000}m.`);
  if (memory > 0 && memory < MIB / 16)
    doubts.push(`That is ${memory} bytes. For mebibytes, write ${memory}Mi.`);
  return doubts;
}
