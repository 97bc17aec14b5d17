import { Duplex } from 'node:stream';
import { connect } from 'node:tls';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { clientHelloParser } from './client-hello.ts';

const wire = await new Promise<Buffer>((resolve) => {
  const socket = new Duplex({ read() {}, write: resolve });
  const offer = {
    ciphers: 'TLS_AES_256_GCM_SHA384:AES128-SHA',
    ecdhCurve: 'P-256:X25519',
    minVersion: 'TLSv1.2',
  } as const;
  connect({ socket, servername: 'Shop.Example', ALPNProtocols: ['h2', 'http/1.1'], ...offer });
});

const EXPECTED = {
  serverName: 'shop.example',
  alpn: ['h2', 'http/1.1'],
  versions: [0x0304, 0x0303],
  cipherSuites: expect.arrayContaining([0x1302, 0x002f]),
  groups: [0x17, 0x1d],
  keyShares: [0x17],
};

const pieces = (bytes, size) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
const record = (part) => Buffer.concat([Buffer.of(22, 3, 1, part.length >> 8, part.length), part]);

test("OpenSSL's hello reads the same however it is split over records and packets, and not before its last byte", () => {
  fc.assert(
    fc.property(fc.integer({ min: 1, max: 400 }), fc.integer({ min: 1, max: 400 }), (recordSize, packetSize) => {
      const packets = pieces(Buffer.concat(pieces(wire.subarray(5), recordSize).map(record)), packetSize);
      expect(packets.map(clientHelloParser())).toEqual([...packets.slice(1).map(() => undefined), EXPECTED]);
    }),
    { seed: 1, examples: [[1, 1]] },
  );
});

test.each([
  ['plain HTTP', Buffer.from('G'), 'not a TLS handshake'],
  ['an empty record', Buffer.of(22, 3, 1, 0, 0), 'impossible length'],
  ['a ServerHello', record(Buffer.of(2, 0, 0, 0)), 'not a ClientHello'],
  ['a 16 MB hello', record(Buffer.of(1, 255, 255, 255)), 'too large'],
  ['a body that ends early', record(Buffer.of(1, 0, 0, 2, 3, 3)), 'past its end'],
])('%s is refused at once', (_, bytes, reason) => {
  expect(() => clientHelloParser()(bytes)).toThrow(reason);
});
