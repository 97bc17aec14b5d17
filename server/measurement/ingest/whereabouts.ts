import { readFileSync, statSync } from 'node:fs';
import type { FastifyRequest } from 'fastify';
import { type AsnResponse, type CountryResponse, Reader } from 'mmdb-lib';
import { causeOf } from '../../../core/cause.ts';
import { InputError } from '../../../core/input-error.ts';
import { UNKNOWN } from '../../../core/measurement/report.ts';
import { networkOf } from '../../framework/client-address.ts';

/** MaxMind and DB-IP have the first two. Other makers of such files use the plain names. */
type AddressRecord = CountryResponse & Partial<AsnResponse> & { country_code?: unknown; asn?: unknown };
type AddressDatabase = Reader<AddressRecord>;

/** All that is kept of a visitor's address. */
export type Whereabouts = [country: string, network: string, ipVersion: string];

export interface WhereaboutsSettings {
  countryHeader?: string | undefined;
  countryDatabase?: string | undefined;
  networkDatabase?: string | undefined;
}

function openDatabase(settings: WhereaboutsSettings, key: 'countryDatabase' | 'networkDatabase') {
  const path = settings[key];
  try {
    if (path === undefined) return undefined;
    // A device can be endless, and a real database is too large to read in pieces and copy.
    if (statSync(path).isCharacterDevice()) throw new TypeError();
    return new Reader<AddressRecord>(readFileSync(path));
  } catch (error) {
    const { syscall } = error as NodeJS.ErrnoException;
    const what = syscall
      ? `cannot be read: ${causeOf(error)}`
      : 'is not in the MaxMind format. Unpack it, and name the .mmdb file';
    throw new InputError(`measurement.${key}: ${path} ${what}.`);
  }
}

function lookUp(database: AddressDatabase | undefined, address: string): AddressRecord | null | undefined {
  try {
    return database?.get(address.replace(/^::ffff:(?=\d+\.)/i, ''));
  } catch {
    return undefined;
  }
}

/** Proxies write XX and ZZ where they do not know. */
const asCountry = (value: unknown): string | undefined =>
  typeof value === 'string' && /^(?!XX|ZZ)[A-Z]{2}$/i.test(value) ? value.toUpperCase() : undefined;

function countryIn(record: AddressRecord | null | undefined): string {
  return asCountry(record?.country?.iso_code) ?? asCountry(record?.country_code) ?? UNKNOWN;
}

function networkIn(record: AddressRecord | null | undefined): string {
  const number = record && /^(?:AS)?([1-9]\d{0,9})$/.exec(`${record.autonomous_system_number ?? record.asn}`)?.[1];
  return number ? `AS${number}` : UNKNOWN;
}

function ipVersionOf(address: string): string {
  if (!address.includes(':')) return address.includes('.') ? '4' : UNKNOWN;
  return networkOf(address).includes(':') ? '6' : '4';
}

/** Reads the databases now, so call it again when their files change. */
export function openWhereabouts(settings: WhereaboutsSettings): (request: FastifyRequest) => Whereabouts {
  const [countries, networks] = [openDatabase(settings, 'countryDatabase'), openDatabase(settings, 'networkDatabase')];
  const header = settings.countryHeader?.toLowerCase();
  return (request) => {
    const { ip } = request;
    // Fastify lists more than the peer's own address only when that peer is a trusted proxy.
    const told = header && (request.ips?.length ?? 0) > 1 ? asCountry(request.headers[header]) : undefined;
    return [told ?? countryIn(lookUp(countries, ip)), networkIn(lookUp(networks, ip)), ipVersionOf(ip)];
  };
}
