import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { run } from '../processes/index.ts';
import { onPath } from './search-path.ts';
import type { Source } from './source.ts';

const CONDA_CLIENTS = ['micromamba', 'mamba', 'conda'];

export function fromConda(name: string, version: string): Source {
  const client = (env: NodeJS.ProcessEnv): string | undefined =>
    CONDA_CLIENTS.find((candidate) => onPath(candidate, env).length > 0);
  return {
    id: `${name}-${version}-conda`,
    how: 'from conda-forge',
    version,
    obstacle: (env) => (client(env) ? undefined : `none of ${CONDA_CLIENTS.join(', ')} is on PATH`),
    async install({ folder, env, signal }) {
      const channel = ['--override-channels', '--channel', 'conda-forge'];
      const args = ['create', '--yes', '--quiet', '--prefix', folder, ...channel, `${name}=${version}`];
      await run(client(env) ?? 'conda', args, { env, signal });
    },
  };
}

/** Builds in a scratch module, as `go install` refuses a module that has `replace` lines, such as etcd's. */
export function fromGo(name: string, goPackage: string, version: string): Source {
  return {
    id: `${name}-${version}-go`,
    how: 'by building it with Go',
    version,
    obstacle: (env) => (onPath('go', env).length > 0 ? undefined : 'go is not on PATH'),
    async install({ folder, env, signal }) {
      await mkdir(folder, { recursive: true });
      await writeFile(join(folder, 'go.mod'), 'module scratch\n');
      const options = { cwd: folder, env: { ...env, GOWORK: 'off' }, signal };
      await run('go', ['get', `${goPackage}@v${version}`], options);
      await run('go', ['build', '-ldflags=-s -w', '-o', join('bin', name), goPackage], options);
    },
  };
}
