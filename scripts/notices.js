// The package declares no dependencies, so this list is how a user learns what is inside it, and on what terms.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const PACKAGE_FOLDER = /^.*node_modules\/(@[^/]+\/)?[^/]+/;
const LICENCE_FILE = /^(licen[cs]e|notice|copying)/i;

/** The name, version and licence of each package that has code in the outputs of these esbuild runs. */
export function thirdPartyNotices(builds) {
  const folders = builds
    .flatMap(({ metafile }) => Object.values(metafile.outputs))
    .flatMap(({ inputs }) => Object.entries(inputs))
    .filter(([, { bytesInOutput }]) => bytesInOutput > 0)
    .flatMap(([path]) => PACKAGE_FOLDER.exec(path)?.[0] ?? []);
  return [...new Set(folders)]
    .map(noticeOf)
    .sort((a, b) => a.localeCompare(b, 'en'))
    .join('\n');
}

function noticeOf(folder) {
  const read = (file) => readFileSync(join(folder, file), 'utf8').trim();
  const { name, version, license } = JSON.parse(read('package.json'));
  const texts = readdirSync(folder)
    .filter((file) => LICENCE_FILE.test(file))
    .map(read);
  return `${[`=== ${name}@${version} (${license})`, ...texts].join('\n\n')}\n`;
}
