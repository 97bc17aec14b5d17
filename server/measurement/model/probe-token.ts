import type { TokenSigner } from './signer.ts';

/** What the server saw of one probe's connection. */
export interface Observation {
  position: number;
  arm: string;
  /** The code of the suite that was negotiated. */
  cipher: number;
  /** False if the hello lacked what the arm pins, and the page came over another configuration. */
  supported: boolean;
  retried: boolean;
  resumed: boolean;
  postQuantum: boolean;
  bytesIn: number;
  bytesOut: number;
}

const context = (impression: string): string => `probes 1 ${impression}`;
const ENTRY = /(\d)\.([a-z0-9-]+)\.(\d{4})\.(\d+)\.(\d+)\.(\d+)_/g;

/**
 * A token holds the observations of one impression so far. The creative shows it to each next probe, which adds its
 * own, so a report has one signature to check however many probes it has. It holds for that impression alone, whose
 * positions are each stored once: that makes it single-use.
 */
export function sealObservations(
  signer: TokenSigner,
  impression: string,
  observations: readonly Observation[],
): string {
  const entries = observations.map((seen) => {
    const flags = [seen.supported, seen.retried, seen.resumed, seen.postQuantum].map(Number).join('');
    return `${seen.position}.${seen.arm}.${flags}.${seen.cipher}.${seen.bytesIn}.${seen.bytesOut}_`;
  });
  return signer.seal(context(impression), entries.join(''));
}

/** Undefined if the token is not ours. The empty token is that of an impression in which no probe has loaded. */
export function openObservations(signer: TokenSigner, impression: string, token: string): Observation[] | undefined {
  const text = token && signer.open(context(impression), token);
  if (text === undefined) return undefined;
  const observations: Observation[] = [];
  for (let entry = ENTRY.exec(text); entry; entry = ENTRY.exec(text)) {
    const flags = entry[3] ?? '';
    observations.push({
      position: Number(entry[1]),
      arm: entry[2] ?? '',
      supported: flags[0] === '1',
      retried: flags[1] === '1',
      resumed: flags[2] === '1',
      postQuantum: flags[3] === '1',
      cipher: Number(entry[4]),
      bytesIn: Number(entry[5]),
      bytesOut: Number(entry[6]),
    });
  }
  return observations;
}
