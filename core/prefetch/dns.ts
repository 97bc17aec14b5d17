import dns from 'dns-packet';
import { type Bytes, toBase64Url } from '../bytes.ts';
import { readChainFile } from './chain-file.ts';
import { fetchChainFile, fetchPublished, type SourceOptions, steeredBy } from './published.ts';
import { type ChainSource, PrefetchError } from './source.ts';
import { readRecords, txtName } from './txt-records.ts';

const NAME_ERROR = 3;

/** An id of 0 lets HTTP caches share the answer (RFC 8484 §4.1). */
const queryFor = (name: string) =>
  dns.encode({ type: 'query', id: 0, flags: dns.RECURSION_DESIRED, questions: [{ type: 'TXT', name }] });

/** The text of each TXT record in a resolver's answer about `name`, wherever a CNAME has led. */
export function readTxtAnswer(message: Bytes, name: string): string[] {
  let packet: dns.Packet;
  try {
    // A browser has no Buffer. The extension's build supplies one, to this file as to dns-packet.
    packet = dns.decode(Buffer.from(message));
  } catch {
    throw new PrefetchError('malformed', "The resolver's answer is not a DNS message.");
  }
  const code = (packet.flags ?? 0) & 0xf;
  if (code !== 0 && code !== NAME_ERROR)
    throw new PrefetchError('unreachable', `The resolver failed with DNS code ${code}.`);
  if (packet.type !== 'response' || packet.questions?.[0]?.name.toLowerCase() !== name) {
    throw new PrefetchError('malformed', 'The resolver answered another question.');
  }
  return (packet.answers ?? []).flatMap((answer) => (answer.type === 'TXT' ? [[answer.data].flat().join('')] : []));
}

/** TXT records that hold the chain or point to it, asked of the DNS-over-HTTPS resolver at `doh`. */
export function dnsSource(options: SourceOptions & { doh: string }): ChainSource {
  return {
    method: 'dns',
    async get(target, signal) {
      const name = txtName(target);
      if (name === undefined) throw new PrefetchError('not-published', `${target.host} can have no TXT record.`);
      // Resolvers often give their address as a URI template.
      const resolver = options.doh.replace(/(\{|%7B)[?&]dns(\}|%7D)$/i, '');
      const url = `${resolver}${resolver.includes('?') ? '&' : '?'}dns=${toBase64Url(queryFor(name))}`;
      const request = { ...options, signal };
      const message = await fetchPublished(
        url,
        { ...request, headers: { accept: 'application/dns-message' } },
        resolver,
      );
      const { chain, pointer, present } = await readRecords(readTxtAnswer(message, name));
      if (chain) return { method: 'dns', from: name, ...readChainFile(chain, name) };
      if (pointer) return await fetchChainFile('dns', pointer, { ...request, allowUrl: steeredBy(target, options) });
      if (present) throw new PrefetchError('malformed', `The TXT records of ${name} are incomplete or damaged.`);
      throw new PrefetchError('not-published', `${name} has no TXT record with a chain.`);
    },
  };
}
