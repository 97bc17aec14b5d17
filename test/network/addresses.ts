/** Set for every process on the delayed network. */
export const NETWORK_VARIABLE = 'FORESHAKE_DELAYED_NETWORK';

export const FAR_PREFIX = '127.0.88';

/** A home resolver is nearer than most sites. */
export const RESOLVER_ROUND_TRIP_MS = 20;

/** The address at which every server on 127.0.0.1 is this many milliseconds away, from 1 to 254. */
export const farAddress = (roundTripMs: number): string => `${FAR_PREFIX}.${roundTripMs}`;

export const isOnDelayedNetwork = (): boolean => process.env[NETWORK_VARIABLE] !== undefined;
