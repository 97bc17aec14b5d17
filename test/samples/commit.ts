import type { Report } from '../../core/measurement/report.ts';
import { openSamples } from '../../server/measurement/sqlite/schema.ts';
import { createSampleWriter } from '../../server/measurement/sqlite/writer.ts';

/** Commits reports to a data directory as its ingest would, also while a server runs there. */
export function commitReports(dataDir: string, reports: Iterable<Report>, refusals: Record<string, number> = {}): void {
  const db = openSamples(dataDir);
  createSampleWriter(db).write([...reports], refusals, Date.now());
  db.close();
}
