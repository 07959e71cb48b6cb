import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { LOOPBACK } from '../../programs/ports.js';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome'];

export const NO_BROWSER =
  'No browser was found. Install Chromium (on Debian: apt-get install chromium), or set CHROMIUM to its path.';

export function findBrowser() {
  const { CHROMIUM, PATH = '' } = process.env;
  const onPath = NAMES.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)));
  return CHROMIUM || onPath.find(existsSync);
}

/** A headless browser that reaches loopback and nothing else. */
export async function openBrowser() {
  const executablePath = findBrowser();
  if (!executablePath) throw new Error(NO_BROWSER);
  const { chromium } = await import('playwright-core');
  const browser = await chromium.launch({
    executablePath,
    args: [
      ...['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-sync'],
      ...['--disable-background-networking', '--disable-component-update', '--no-proxy-server'],
      `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${LOOPBACK}`,
    ],
  });
  const viewport = { width: 1500, height: 960 };
  const context = await browser.newContext({ viewport, reducedMotion: 'reduce' });
  context.setDefaultTimeout(60_000);
  await context.route(
    ({ hostname }) => hostname !== LOOPBACK,
    (route) => route.abort(),
  );
  return { page: await context.newPage(), close: () => browser.close() };
}
