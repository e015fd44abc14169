import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium, type Browser } from 'playwright-core';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

/** Undefined, after saying why, when there is no browser. */
export async function launchBrowser(): Promise<Browser | undefined> {
  const onPath = (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => NAMES.map((name) => join(folder, name)));
  const executablePath = process.env.SNUG_TEST_BROWSER || onPath.find((path) => existsSync(path));
  if (!executablePath) {
    console.log('      No browser: put chromium on PATH, or name one in SNUG_TEST_BROWSER');
    return undefined;
  }
  // The browser's own background calls must not leave the machine either.
  const args = ['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args });
}
