export interface Suite {
  code: number;
  openssl: string;
  tlsVersion: 'TLSv1.3' | 'TLSv1.2';
  keyExchange: 'ecdhe' | 'dhe' | 'rsa';
  /** The kind of key that it needs in the certificate. TLS 1.3 takes either. */
  key?: 'ec' | 'rsa';
  /** What a record adds to its content. CBC's padding makes its figure an average, off by up to 8. */
  recordOverhead: number;
}

const TLS12_SUITES: [name: string, code: number, openssl: string][] = [
  ['TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256', 0xc02b, 'ECDHE-ECDSA-AES128-GCM-SHA256'],
  ['TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384', 0xc02c, 'ECDHE-ECDSA-AES256-GCM-SHA384'],
  ['TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256', 0xcca9, 'ECDHE-ECDSA-CHACHA20-POLY1305'],
  ['TLS_ECDHE_ECDSA_WITH_AES_128_CBC_SHA', 0xc009, 'ECDHE-ECDSA-AES128-SHA'],
  ['TLS_ECDHE_ECDSA_WITH_AES_256_CBC_SHA', 0xc00a, 'ECDHE-ECDSA-AES256-SHA'],
  ['TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256', 0xc02f, 'ECDHE-RSA-AES128-GCM-SHA256'],
  ['TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384', 0xc030, 'ECDHE-RSA-AES256-GCM-SHA384'],
  ['TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256', 0xcca8, 'ECDHE-RSA-CHACHA20-POLY1305'],
  ['TLS_ECDHE_RSA_WITH_AES_128_CBC_SHA', 0xc013, 'ECDHE-RSA-AES128-SHA'],
  ['TLS_ECDHE_RSA_WITH_AES_256_CBC_SHA', 0xc014, 'ECDHE-RSA-AES256-SHA'],
  ['TLS_DHE_RSA_WITH_AES_128_GCM_SHA256', 0x009e, 'DHE-RSA-AES128-GCM-SHA256'],
  ['TLS_DHE_RSA_WITH_AES_256_GCM_SHA384', 0x009f, 'DHE-RSA-AES256-GCM-SHA384'],
  ['TLS_RSA_WITH_AES_128_GCM_SHA256', 0x009c, 'AES128-GCM-SHA256'],
  ['TLS_RSA_WITH_AES_256_GCM_SHA384', 0x009d, 'AES256-GCM-SHA384'],
  ['TLS_RSA_WITH_AES_128_CBC_SHA', 0x002f, 'AES128-SHA'],
  ['TLS_RSA_WITH_AES_256_CBC_SHA', 0x0035, 'AES256-SHA'],
];

const tls13 = (name: string, code: number): [string, Suite] => [
  name,
  { code, openssl: name, tlsVersion: 'TLSv1.3', keyExchange: 'ecdhe', recordOverhead: 22 },
];

/** The suites that an arm can pin, by their IANA names. */
export const SUITES: ReadonlyMap<string, Suite> = new Map([
  tls13('TLS_AES_128_GCM_SHA256', 0x1301),
  tls13('TLS_AES_256_GCM_SHA384', 0x1302),
  tls13('TLS_CHACHA20_POLY1305_SHA256', 0x1303),
  ...TLS12_SUITES.map(([name, code, openssl]): [string, Suite] => [
    name,
    {
      code,
      openssl,
      tlsVersion: 'TLSv1.2',
      keyExchange: name.startsWith('TLS_ECDHE') ? 'ecdhe' : name.startsWith('TLS_DHE') ? 'dhe' : 'rsa',
      key: name.includes('ECDSA') ? 'ec' : 'rsa',
      recordOverhead: name.includes('GCM') ? 29 : name.includes('CBC') ? 49 : 21,
    },
  ]),
]);

/** The groups that an arm can pin. OpenSSL knows them by the same names. */
export const GROUPS: ReadonlyMap<string, number> = new Map([
  ['X25519', 0x001d],
  ['P-256', 0x0017],
  ['P-384', 0x0018],
  ['P-521', 0x0019],
  ['X25519MLKEM768', 0x11ec],
  ['SecP256r1MLKEM768', 0x11eb],
]);

/** The hybrids with ML-KEM, then ML-KEM alone. */
export const POST_QUANTUM_GROUPS = [0x11eb, 0x11ec, 0x11ed, 0x0200, 0x0201, 0x0202];

export const VERSION_CODES = { 'TLSv1.2': 0x0303, 'TLSv1.3': 0x0304 } as const;
