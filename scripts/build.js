// Bundles the command line into dist/. Each command is its own chunk, so a process loads only its role.
import { rmSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

await build({
  entryPoints: { snug: 'packages/cli/src/main.ts' },
  outdir: 'dist',
  bundle: true,
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // V8 keeps the source text in memory. Names stay, so that stack traces can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});

// The dashboard's page, with its libraries inside, so that it loads nothing from the network.
await build({
  entryPoints: ['app.tsx', 'style.css', 'index.html', 'icon.svg'].map(
    (name) => `packages/dashboard/web/${name}`,
  ),
  outdir: 'dist/dashboard',
  loader: { '.html': 'copy', '.svg': 'copy' },
  bundle: true,
  format: 'esm',
  minify: true,
  logLevel: 'warning',
});
