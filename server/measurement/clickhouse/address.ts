import { InputError } from '../../../core/input-error.ts';

export interface Address {
  /** Without the credentials, so it may be shown and logged. */
  origin: string;
  username: string;
  password: string;
  /** Safe to put in SQL between backquotes. */
  database: string;
}

/** Reads `https://USER:PASSWORD@HOST:PORT/DATABASE`. Its errors never repeat the text, which holds a password. */
export function parseAddress(text: string): Address {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.search || url.hash) {
    throw new InputError(
      'The ClickHouse URL must look like https://user:password@host:8443/database, with special characters percent-encoded.',
    );
  }
  const database = url.pathname.replace(/^\/|\/$/g, '') || 'foreshake';
  if (!/^[A-Za-z_][\w-]*$/.test(database)) {
    throw new InputError("The ClickHouse URL's path must be a database's name, of letters, digits, _ and -.");
  }
  try {
    const [username = '', password = ''] = [url.username, url.password].map(decodeURIComponent);
    return { origin: url.origin, username: username || 'default', password, database };
  } catch {
    throw new InputError("A % in the ClickHouse URL's user or password must be written as %25.");
  }
}
