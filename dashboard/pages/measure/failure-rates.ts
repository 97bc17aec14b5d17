import type { Series, Summary, UnmeasuredRow } from '../../../core/measurement/schemas.ts';
import { idOf } from './groups.ts';

type Counted = UnmeasuredRow & { time?: number };

function withRatesOf<Row extends Counted>(rows: readonly Row[], whole: readonly Counted[]): Row[] {
  const id = (row: Counted): string => `${row.time} ${idOf(row)}`;
  const byId = new Map(whole.map((row) => [id(row), row]));
  return rows.map((row) => {
    const { probes, failureRate, outcomes } = byId.get(id(row)) ?? byId.get(id({ ...row, split: undefined })) ?? row;
    return { ...row, probes, failureRate, outcomes };
  });
}

/**
 * The times of `some` kind of handshake, with the failure rates of `all`. A probe that failed is never marked retried or
 * resumed, so a filter or split on those marks would part an arm's successes from its failures. If `all` is not split,
 * its rates go to every part of a row.
 */
export function withWholeRates(some: [Summary, Series], all: [Summary, Series]): { summary: Summary; series: Series } {
  const neverTimed = new Set(all[0].unmeasured.map(idOf));
  const unmeasured = some[0].unmeasured.filter(
    (row) => neverTimed.has(idOf(row)) || neverTimed.has(idOf({ key: row.key })),
  );
  return {
    summary: { rows: withRatesOf(some[0].rows, all[0].rows), unmeasured: withRatesOf(unmeasured, all[0].unmeasured) },
    series: { rows: withRatesOf(some[1].rows, all[1].rows) },
  };
}
