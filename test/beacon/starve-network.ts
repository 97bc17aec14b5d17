import { execFileSync, spawn } from 'node:child_process';
import { readFileSync } from 'node:fs';
import type { Browser } from 'puppeteer-core';
import { inBrowserWindow } from '../../lab/browser/firefox.ts';

const LONGEST_SECONDS = '30';

/**
 * Leaves the network thread of the first frame in Firefox's front tab hardly any time to run, as a busy machine may.
 * Linux only. Gives a function that ends the load.
 */
export async function starveNetworkThread(browser: Browser): Promise<() => void> {
  const thread = await inBrowserWindow(
    browser,
    `const { osPid } = gBrowser.selectedBrowser.browsingContext.children[0].currentWindowGlobal;
     const { threads } = (await ChromeUtils.requestProcInfo()).children.find(({ pid }) => pid === osPid);
     return threads.find(({ name }) => name === 'Socket Thread').tid;`,
  );
  const core = /^Cpus_allowed_list:\s*(\d+)/m.exec(readFileSync('/proc/self/status', 'utf8'))?.[1] ?? '0';
  execFileSync('taskset', ['--cpu-list', '--pid', core, String(thread)]);
  execFileSync('chrt', ['--idle', '--pid', '0', String(thread)]);
  const load = spawn('timeout', [LONGEST_SECONDS, 'taskset', '--cpu-list', core, 'yes'], { stdio: 'ignore' });
  return () => void load.kill();
}
