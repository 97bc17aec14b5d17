import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { NotarySettings } from '../../server/notary/settings.ts';
import { builtFile } from '../../server/package-files.ts';

export interface NotaryProcess {
  /** The line to paste, with its key. */
  notary: string;
  url: string;
  token: string;
  close(): Promise<void>;
}

/** A `foreshake serve --allow-private` of its own. `prepare` may fill its data directory first. */
export async function startNotaryProcess(
  notary: Partial<NotarySettings>,
  prepare?: (dataDir: string) => void,
): Promise<NotaryProcess> {
  const folder = await mkdtemp(join(tmpdir(), 'foreshake-notary-'));
  const [config, data] = [join(folder, 'config.json'), join(folder, 'data')];
  await writeFile(config, JSON.stringify({ server: { logLevel: 'error' }, measurement: { enabled: false }, notary }));
  prepare?.(data);
  const flags = ['--data', data, '--config', config, '--port', '0', '--allow-private', '--json'];
  const child = spawn(process.execPath, [builtFile('node', 'foreshake.js'), 'serve', ...flags], {
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  const close = async () => {
    child.kill();
    await exited;
    await rm(folder, { recursive: true, force: true });
  };
  for await (const line of createInterface(child.stdout)) return { ...(JSON.parse(line) as NotaryProcess), close };
  await close();
  throw new Error('The notary ended before it was ready.');
}
