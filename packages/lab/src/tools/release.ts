import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { chmod, mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { run } from '../processes/index.ts';
import type { InstallContext, Source } from './source.ts';

export interface Asset {
  url: string;
  /** The pinned SHA-256, or the address at which the makers publish it. */
  sha256: string | { url: string };
  /** The program's path inside a `.tar.gz`. */
  member?: string;
}

/** As Go names it: `linux-amd64`. */
export const PLATFORM = `${process.platform}-${process.arch === 'x64' ? 'amd64' : process.arch}`;

export function fromRelease(name: string, version: string, asset: Asset | undefined): Source {
  return {
    id: `${name}-${version}-release`,
    how: "from its makers' release",
    version,
    obstacle: () => (asset ? undefined : `there is none for ${PLATFORM}`),
    async install(context) {
      if (asset) await installAsset(name, asset, context);
    },
  };
}

async function installAsset(name: string, asset: Asset, context: InstallContext): Promise<void> {
  const { folder, signal } = context;
  const expected = await expectedSha256(asset, signal);
  const download = join(folder, 'download');
  const program = join(folder, 'bin', name);
  await mkdir(join(folder, 'bin'), { recursive: true });

  const actual = await save(await get(asset.url, signal), download, (percent) =>
    context.progress(`  ${name}: ${percent}%`),
  );
  if (actual !== expected) throw new Error(`${asset.url} has the SHA-256 ${actual}, not ${expected}`);

  if (asset.member) await run('tar', ['-xzf', download, '-C', folder, asset.member], { signal });
  await rename(asset.member ? join(folder, asset.member) : download, program);
  await rm(download, { force: true });
  await chmod(program, 0o755);
}

async function expectedSha256({ sha256 }: Asset, signal?: AbortSignal): Promise<string> {
  if (typeof sha256 === 'string') return sha256;
  const published = /\b[0-9a-f]{64}\b/i.exec(await (await get(sha256.url, signal)).text());
  if (!published) throw new Error(`${sha256.url} holds no SHA-256`);
  return published[0].toLowerCase();
}

async function get(url: string, signal?: AbortSignal): Promise<Response> {
  const response = await fetch(url, { signal }).catch((error: Error) => {
    const reason = error.cause instanceof Error ? error.cause.message : error.message;
    throw new Error(`cannot fetch ${url}: ${reason}`, { cause: error });
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

/** Writes the body to a file and gives its SHA-256. */
async function save(response: Response, path: string, onQuarter: (percent: number) => void): Promise<string> {
  const totalBytes = Number(response.headers.get('content-length')) || Infinity;
  const hash = createHash('sha256');
  let bytes = 0;
  const percent = (): number => Math.min(4, Math.floor((4 * bytes) / totalBytes)) * 25;
  await pipeline(async function* () {
    for await (const chunk of response.body ?? []) {
      const before = percent();
      bytes += chunk.length;
      hash.update(chunk);
      if (percent() > before) onQuarter(percent());
      yield chunk;
    }
  }, createWriteStream(path));
  return hash.digest('hex');
}
