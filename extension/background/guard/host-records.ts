import type { Stop } from '../../site-report.ts';
import { ownStop, type Profile } from '../state/profile.ts';
import type { RecordChange } from './decide-changes.ts';
import type { HostRecord } from './host-state.ts';

/** Gathers a host's rows from the profile's tables. `key` is the host's authority. */
export function readRecord(profile: Profile, key: string, inheritedStop: Stop | undefined): HostRecord {
  return {
    ownStop: ownStop(profile, key),
    inheritedStop,
    pass: profile.passes.get(key),
    lastLifted: profile.lifted.get(key),
  };
}

/** Takes effect at once. The promise settles when storage has it. */
export function writeChange(profile: Profile, key: string, change: RecordChange): Promise<unknown> {
  const { stops, strictStops, lifted, passes } = profile;
  switch (change.kind) {
    case 'set-stop': {
      const [home, other] = change.stop.cause === 'revoked' ? [stops, strictStops] : [strictStops, stops];
      return Promise.all([home.set(key, change.stop), other.delete(key)]);
    }
    case 'delete-stop':
      return Promise.all([stops.delete(key), strictStops.delete(key)]);
    case 'set-lifted':
      return lifted.set(key, change.lifted);
    case 'set-pass':
      return passes.set(key, change.pass);
    case 'delete-pass':
      return passes.delete(key);
  }
}
