import { UsageError } from '@snug/runtime';
import { defineCommand, flag } from '../syntax/index.ts';

export default defineCommand({
  arguments: '[program...]',
  details: `Without a name it gets all that a local cluster needs. It also knows helm, kustomize, prometheus and
docker-compose.

  export PATH="$(snug tools):$PATH"

Environment:
  SNUG_CACHE_DIR   where fetched programs are kept (default $XDG_CACHE_HOME/snug, or ~/.cache/snug)`,
  flags: {
    all: flag.bool(false, "Also get the programs that only Snug's own tests use"),
    json: flag.bool(false, "Print the folder, and each program's path and version, as JSON"),
  },
  async run({ flags, positionals }) {
    const { LAB_TOOL_NAMES, linkTools, resolveTools, TOOL_NAMES } = await import('@snug/lab/tools');
    const named = positionals.map((text) => {
      const name = TOOL_NAMES.find((known) => known === text.toLowerCase());
      if (!name) throw new UsageError(`Snug does not know ${text}. Choose from: ${TOOL_NAMES.join(', ')}`);
      return name;
    });
    const tools = await resolveTools(flags.all ? TOOL_NAMES : named.length > 0 ? named : LAB_TOOL_NAMES);
    const folder = await linkTools(tools);
    console.log(flags.json ? JSON.stringify({ folder, tools }, undefined, 2) : folder);
    return 0;
  },
});
