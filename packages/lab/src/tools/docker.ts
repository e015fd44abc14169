import { run } from '../processes/index.ts';
import { ToolUnavailableError } from './resolve.ts';

/** Gives undefined in place of tools that cannot be had, provided that a Docker engine is there to stand in. */
export async function orDocker<Tools>(resolving: Promise<Tools>): Promise<Tools | undefined> {
  try {
    return await resolving;
  } catch (error) {
    if (error instanceof ToolUnavailableError && (await dockerAnswers())) return undefined;
    throw error;
  }
}

function dockerAnswers(): Promise<boolean> {
  return run('docker', ['version'], { timeout: 20_000 }).then(
    () => true,
    () => false,
  );
}
