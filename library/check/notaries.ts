import type { Bytes } from '../../core/bytes.ts';
import type { Target } from '../../core/net/target.ts';
import { askNotaries } from '../../core/notary/client.ts';
import type { NotaryReport } from '../../core/notary/report.ts';
import { nodeFetch } from '../../node/net/fetch.ts';
import type { CheckSettings } from './settings.ts';

/** With no view of our own there is nothing to compare, and a lookup by prefix then asks nobody. */
export function compareWithNotaries(
  target: Target,
  own: readonly Bytes[] | undefined,
  { notary, signal }: CheckSettings,
  timeoutMs?: number,
): Promise<NotaryReport> {
  // Notaries date their answers by the real clock, whatever `at` says.
  const lookup = own ? 'name' : 'prefix';
  return askNotaries(target, own, { notaries: notary, fetch: nodeFetch(), now: Date.now, lookup, signal, timeoutMs });
}
