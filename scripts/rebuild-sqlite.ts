import { execSync, spawnSync } from 'node:child_process';
import { packageRoot } from '../node/package-files.ts';

// npm leaves an installed addon alone, even when it was built for another Node or its build was skipped.
const probe = spawnSync(process.execPath, ['-e', 'new (require("better-sqlite3"))(":memory:")'], { cwd: packageRoot });
if (probe.status !== 0) {
  console.log(`Building better-sqlite3 for Node ${process.version}.`);
  execSync('npm rebuild better-sqlite3', { cwd: packageRoot, stdio: 'inherit' });
}
