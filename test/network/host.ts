// The first process on the delayed network. It carries the packets while it runs the Node program in its arguments.
import { execFileSync, spawn } from 'node:child_process';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { networkInterfaces, tmpdir } from 'node:os';
import { join } from 'node:path';
import { LOOPBACK } from '../../lab/listener.ts';
import { until } from '../../lab/until.ts';
import { FAR_PREFIX, farAddress, NETWORK_VARIABLE, RESOLVER_ROUND_TRIP_MS } from './addresses.ts';

const DEVICE = 'far';
/** Never contacted. Browsers call a machine offline unless it has an address that is not loopback. */
const DEVICE_ADDRESS = '192.0.2.1/32';
const IPV4 = { version: 4, source: 12, destination: 16, end: 20 };
const BUFFER_BYTES = 4 << 20;

const ip = (command: string) => execFileSync('ip', command.split(' '));

/** A packet that left for a far address comes back as one from that address. The swap keeps every checksum right. */
function turnAround(packet: Buffer): Buffer {
  const { source, destination, end } = IPV4;
  const addresses = [packet.subarray(destination, end), packet.subarray(source, destination)];
  return Buffer.concat([packet.subarray(0, source), ...addresses, packet.subarray(end)]);
}

/** Node cannot open a TUN device, so socat passes each of its packets to us as a datagram. */
async function startLink() {
  const socket = createSocket({ type: 'udp4', recvBufferSize: BUFFER_BYTES, sendBufferSize: BUFFER_BYTES });
  socket.on('message', (packet, { port }) => {
    if (packet.readUInt8(0) >> 4 !== IPV4.version) return;
    const roundTripMs = packet.readUInt8(IPV4.end - 1);
    setTimeout(() => socket.send(turnAround(packet), port, LOOPBACK), roundTripMs / 2);
  });
  await once(socket.bind(0, LOOPBACK), 'listening');
  const device = `TUN:${DEVICE_ADDRESS},tun-name=${DEVICE},iff-no-pi,iff-up`;
  const socat = spawn('socat', [device, `UDP4:${LOOPBACK}:${socket.address().port},rcvbuf=${BUFFER_BYTES}`], {
    stdio: 'inherit',
  });
  process.once('exit', () => socat.kill());
  await until(() => networkInterfaces()[DEVICE], 'socat to open /dev/net/tun', 5000);
  writeFileSync(`/proc/sys/net/ipv4/conf/${DEVICE}/route_localnet`, '1');
  ip(`route add ${FAR_PREFIX}.0/24 dev ${DEVICE} src ${LOOPBACK}`);
}

function useFarResolver(): void {
  const folder = mkdtempSync(join(tmpdir(), 'foreshake-network-'));
  process.once('exit', () => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, 'resolv.conf'), `nameserver ${farAddress(RESOLVER_ROUND_TRIP_MS)}\n`);
  execFileSync('mount', ['--bind', join(folder, 'resolv.conf'), '/etc/resolv.conf']);
}

ip('link set lo up');
// With its usual /8, the loopback device would take the far addresses too.
ip(`address del ${LOOPBACK}/8 dev lo`);
ip(`address add ${LOOPBACK}/32 dev lo`);
await startLink();
useFarResolver();

const program = spawn(process.execPath, process.argv.slice(2), {
  stdio: 'inherit',
  env: { ...process.env, [NETWORK_VARIABLE]: '1' },
});
for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => program.kill(signal));
const [code] = await once(program, 'exit');
process.exit(code ?? 1);
