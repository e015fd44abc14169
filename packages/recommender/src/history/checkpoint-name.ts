import { createHash } from 'node:crypto';

const LONGEST_NAME = 253;
const HASH_LENGTH = 10;

/**
 * `<vpa>-<container>`, as upstream names it. That is too long for some VPAs, and the same for `a-b` with
 * container `c` as for `a` with `b-c`. Those get a hash; readers go by the spec, never by the name.
 */
export function checkpointName(
  vpaName: string,
  container: string,
  isTaken: (name: string) => boolean,
): string {
  const plain = `${vpaName}-${container}`;
  if (plain.length <= LONGEST_NAME && !isTaken(plain)) return plain;
  const hash = createHash('sha256').update(`${vpaName}/${container}`).digest('hex').slice(0, HASH_LENGTH);
  return `${plain.slice(0, LONGEST_NAME - HASH_LENGTH - 1).replace(/[.-]+$/, '')}-${hash}`;
}
