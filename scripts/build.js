// Bundles the command line into dist/. Each command is its own chunk, so a process loads only its role.
import { rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { thirdPartyNotices } from './notices.js';

const COMMON = { bundle: true, metafile: true, logLevel: 'warning' };

process.chdir(fileURLToPath(new URL('..', import.meta.url)));
rmSync('dist', { recursive: true, force: true });

// KubeConfig imports the generated API client and node-fetch for two methods that Snug never calls.
// Left in, they cost every process several MiB.
const withoutGeneratedClient = {
  name: 'without-generated-client',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node-fetch|\.\/gen\/index\.js)$/ }, ({ path, importer }) =>
      /client-node.dist.config\.js$/.test(importer) ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({
      contents: 'export let Headers, createConfiguration, ServerConfiguration;',
    }));
  },
};

// Importing one of Node's modules reads all its exports, the lazy ones too. From Node 22 on, those of node:http
// load a WebSocket client, which costs every process several MiB. require() leaves them alone.
const withLazyHttp = {
  name: 'with-lazy-http',
  setup(bundler) {
    bundler.onResolve({ filter: /^(node:)?http$/ }, ({ kind }) =>
      kind === 'import-statement' ? { path: 'http', namespace: 'required' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'required' }, () => ({
      contents: "module.exports = require('node:http');",
    }));
  },
};

const commandLine = await build({
  entryPoints: {
    snug: 'packages/cli/src/main.ts',
    complete: 'packages/cli/src/completion/kubectl-plugin.ts',
  },
  outdir: 'dist',
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20',
  // ES modules first, so that unused parts of a library drop out.
  mainFields: ['module', 'main'],
  plugins: [withoutGeneratedClient, withLazyHttp],
  // V8 keeps the source text in memory. Names stay, so that stack traces can be read.
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  // CommonJS dependencies call require() for Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
  ...COMMON,
});

// The dashboard's page, with its libraries inside, so that it loads nothing from the network.
const dashboard = await build({
  entryPoints: ['app.tsx', 'style.css', 'index.html', 'icon.svg'].map(
    (name) => `packages/dashboard/web/${name}`,
  ),
  outdir: 'dist/dashboard',
  loader: { '.html': 'copy', '.svg': 'copy' },
  format: 'esm',
  minify: true,
  ...COMMON,
});

// What `snug replay --html` puts inside its page.
const replayPage = await build({
  entryPoints: ['page.ts', 'page.css'].map((name) => `packages/replay/web/${name}`),
  outdir: 'dist/replay',
  minify: true,
  ...COMMON,
});

writeFileSync('dist/THIRD-PARTY.txt', thirdPartyNotices([commandLine, dashboard, replayPage]));
