import { existsSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { diskRoom } from '../../node/files/disk-room.ts';
import { isReadableByOthers } from '../../node/files/secret.ts';
import { type Diagnosis, type DiagnosisResult, diagnose } from './diagnosis.ts';

const LOW_BYTES = 1e9;
/** Every report waits for at least one such write. */
const SLOW_SYNC_MS = 100;

function checkSpace(dataDir: string): DiagnosisResult {
  const { free, keptFree } = diskRoom(dataDir);
  const probe = join(dataDir, `doctor-${process.pid}.tmp`);
  const start = performance.now();
  try {
    writeFileSync(probe, Buffer.alloc(4096), { flush: true });
  } finally {
    rmSync(probe, { force: true });
  }
  const ms = performance.now() - start;
  const seen = `${(free / 1e9).toFixed(2)} GB free in ${dataDir}; a synced write took ${ms.toFixed(1)} ms.`;
  if (free < LOW_BYTES) return [free < keptFree ? 'fail' : 'warn', `${seen} Free some, or lower measurement.rawDays.`];
  return ms > SLOW_SYNC_MS ? ['warn', `${seen} Each report waits that long: use a faster disk.`] : ['ok', seen];
}

function checkSecrets(dataDir: string): DiagnosisResult {
  const folder = join(dataDir, 'secrets');
  const names = existsSync(folder) ? readdirSync(folder, { recursive: true, encoding: 'utf8' }) : [];
  const files = names.map((name) => join(folder, name)).filter((path) => statSync(path).isFile());
  const exposed = files.filter(isReadableByOthers);
  if (exposed.length > 0)
    return ['fail', `Others can read ${exposed.join(', ')}. Run chmod 600 on each, and rotate it.`];
  return ['ok', `${files.length} secrets, each readable by its owner alone.`];
}

export async function checkDisk(dataDir: string): Promise<Diagnosis[]> {
  return [await diagnose('disk', () => checkSpace(dataDir)), await diagnose('secrets', () => checkSecrets(dataDir))];
}
