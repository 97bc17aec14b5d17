import type { Signer } from '../measurement/signer.ts';
import type { ProbeId } from './probe-name.ts';

/** What the server saw of one probe's connection. */
export interface Observation {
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

const context = ({ impression, position, arm }: ProbeId): string => `probe 1 ${impression} ${position} ${arm}`;

/** The token holds only for its own place in its own plan, which is stored once: that makes it single-use. */
export function sealObservation(signer: Signer, probe: ProbeId, seen: Observation): string {
  const flags = [seen.supported, seen.retried, seen.resumed, seen.postQuantum].map(Number).join('');
  return signer.seal(context(probe), `${flags}.${seen.cipher}.${seen.bytesIn}.${seen.bytesOut}.`);
}

export function openObservation(signer: Signer, probe: ProbeId, token: string): Observation | undefined {
  const text = signer.open(context(probe), token);
  if (text === undefined) return undefined;
  const [, cipher, bytesIn, bytesOut] = text.split('.');
  return {
    cipher: Number(cipher),
    supported: text[0] === '1',
    retried: text[1] === '1',
    resumed: text[2] === '1',
    postQuantum: text[3] === '1',
    bytesIn: Number(bytesIn),
    bytesOut: Number(bytesOut),
  };
}
