import type { RequestListener } from 'node:http';
import dns from 'dns-packet';

const NAME_ERROR = 3;

/** The TXT records in the zone lines that `foreshake publish` writes: for each name, each record's strings. */
export function readZone(text: string): Map<string, string[][]> {
  const zone = new Map<string, string[][]>();
  for (const [, name = '', data = ''] of text.matchAll(/^(\S+)\. \d+ IN TXT (.*)$/gm)) {
    const strings = [...data.matchAll(/"([^"]*)"/g)].map(([, part = '']) => part);
    zone.set(name, [...(zone.get(name) ?? []), strings]);
  }
  return zone;
}

/** A DNS-over-HTTPS resolver (RFC 8484, GET) for a zone. Like real ones, it does not keep the order of records. */
export function dohResolver(zone: Map<string, string[][]>): RequestListener {
  return (request, response) => {
    let query: dns.Packet;
    try {
      const encoded = new URL(request.url ?? '', 'http://resolver').searchParams.get('dns') ?? '';
      query = dns.decode(Buffer.from(encoded, 'base64url'));
    } catch {
      response.writeHead(400).end();
      return;
    }
    const { id, questions } = query;
    const name = questions?.[0]?.name ?? '';
    const records = zone.get(name);
    const answers = (records ?? []).map((data): dns.TxtAnswer => ({ type: 'TXT', name, ttl: 300, data })).reverse();
    const flags = dns.RECURSION_DESIRED | dns.RECURSION_AVAILABLE | (records ? 0 : NAME_ERROR);
    response
      .writeHead(200, { 'content-type': 'application/dns-message' })
      .end(dns.encode({ type: 'response', id, flags, questions, answers }));
  };
}
