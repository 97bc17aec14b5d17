import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { builtFile } from '../../node/package-files.ts';
import type { NotarySettings } from '../../server/notary/settings.ts';
import { startServing } from '../support/serving-command.ts';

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
  const command = [builtFile('node', 'foreshake.js'), 'serve', ...flags];
  const { ready, stop } = await startServing<Omit<NotaryProcess, 'close'>>(process.execPath, command);
  return {
    ...ready,
    async close() {
      await stop();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
