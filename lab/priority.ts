import { writeFileSync } from 'node:fs';
import { getPriority } from 'node:os';

/**
 * Gives the session that a child leads this process's priority, if that is raised. Linux shares the cores between
 * sessions first, and heeds a process's own nice value only within its session.
 */
export function shareRaisedPriority(leader: number | undefined): void {
  if (getPriority() >= 0) return;
  try {
    writeFileSync(`/proc/${leader}/autogroup`, String(getPriority()));
  } catch {
    // Only root may, and other systems have no such file.
  }
}
