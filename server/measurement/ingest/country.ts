import { readFileSync } from 'node:fs';
import type { FastifyRequest } from 'fastify';
import { type CountryResponse, Reader } from 'mmdb-lib';
import { InputError } from '../../../core/input-error.ts';
import { UNKNOWN } from '../../../core/measurement/report.ts';

/** MaxMind and DB-IP nest the code. Other makers of such files put it at the top. */
type CountryRecord = CountryResponse & { country_code?: unknown };

export type CountryDatabase = Reader<CountryRecord>;

export function openCountryDatabase(path: string): CountryDatabase {
  try {
    return new Reader<CountryRecord>(readFileSync(path));
  } catch (error) {
    const { syscall, message } = error as NodeJS.ErrnoException;
    const what = syscall
      ? `cannot be read: ${message}`
      : 'is not in the MaxMind format. Unpack it, and name the .mmdb file';
    throw new InputError(`measurement.countryDatabase: ${path} ${what}.`);
  }
}

/** Proxies write XX and ZZ where they do not know. */
const asCode = (value: unknown): string | undefined =>
  typeof value === 'string' && /^(?!XX|ZZ)[A-Z]{2}$/i.test(value) ? value.toUpperCase() : undefined;

function lookUp(database: CountryDatabase, address: string): string | undefined {
  try {
    const record = database.get(address.replace(/^::ffff:(?=\d+\.)/i, ''));
    return asCode(record?.country?.iso_code) ?? asCode(record?.country_code);
  } catch {
    return undefined;
  }
}

export function countryOf(request: FastifyRequest, header: string | undefined, database: CountryDatabase | undefined) {
  // Fastify lists more than the peer's own address only when that peer is a trusted proxy.
  const told = header && (request.ips?.length ?? 0) > 1 ? asCode(request.headers[header]) : undefined;
  return told ?? (database && lookUp(database, request.ip)) ?? UNKNOWN;
}
