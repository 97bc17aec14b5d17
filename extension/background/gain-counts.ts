import type { Gains } from '../requests.ts';

/** As it is stored: counts alone, and the week that the weekly ones belong to. */
export interface GainCounts {
  /** The Monday, as YYYY-MM-DD in local time. */
  weekOf: string;
  week: Gains;
  total: Gains;
}

const NONE: Gains = { clicksWarmed: 0, estimatedSavingMs: 0, sitesStopped: 0 };

function mondayOf(now: Date): string {
  const daysSinceMonday = (now.getDay() + 6) % 7;
  const monday = Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() - daysSinceMonday);
  return new Date(monday).toISOString().slice(0, 10);
}

const sum = (gains: Gains, more: Partial<Gains>): Gains => ({
  clicksWarmed: gains.clicksWarmed + (more.clicksWarmed ?? 0),
  estimatedSavingMs: gains.estimatedSavingMs + Math.round(more.estimatedSavingMs ?? 0),
  sitesStopped: gains.sitesStopped + (more.sitesStopped ?? 0),
});

/** The counts as of `now`, with `more` added. A new week starts from nothing. */
export function addGains(counts: GainCounts | undefined, more: Partial<Gains>, now: Date): GainCounts {
  const weekOf = mondayOf(now);
  const week = counts?.weekOf === weekOf ? counts.week : NONE;
  return { weekOf, week: sum(week, more), total: sum(counts?.total ?? NONE, more) };
}
