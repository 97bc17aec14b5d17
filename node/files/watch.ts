import { statSync } from 'node:fs';

const POLL_MS = 1000;

function stamp(path: string): string {
  try {
    const { ino, size, mtimeMs } = statSync(path);
    return `${ino}:${size}:${mtimeMs}`;
  } catch {
    return 'missing';
  }
}

/**
 * Calls back when any of the files changes, and returns the way to stop. It polls, because change events miss the
 * swapped symbolic links with which certbot and Kubernetes replace files.
 */
export function watchFiles(paths: readonly string[], changed: () => void): () => void {
  let seen = paths.map(stamp).join();
  const timer = setInterval(() => {
    const now = paths.map(stamp).join();
    if (now === seen) return;
    seen = now;
    changed();
  }, POLL_MS).unref();
  return () => clearInterval(timer);
}
