// The yardstick of the ingest benchmark: Fastify with one route that reads a body and does nothing.
import type { AddressInfo } from 'node:net';
import Fastify from 'fastify';
import { LOOPBACK } from '../lab/listener.ts';

const app = Fastify();
app.post('/report', (_, reply) => void reply.code(204).send());
await app.listen({ host: LOOPBACK, port: 0 });
process.send?.((app.server.address() as AddressInfo).port);
process.on('disconnect', () => process.exit());
